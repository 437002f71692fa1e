"""Values as the texts that SAP's SDK takes and gives, and the shapes by which `sdk_client` reads them."""

import datetime as dt
from decimal import Decimal

from random_functions import parts


def _row(value):
    """To the SDK, a row without fields has one, with an empty name."""
    return value if isinstance(value, dict) else {"": value}


def shape(type_):
    if isinstance(type_, dict):
        return {name: shape(inner) for name, inner in type_.items()}
    return [shape(_row(type_[0]))] if isinstance(type_, list) else None


def to_sdk(type_, value):
    if isinstance(type_, dict):
        return {name: to_sdk(type_[name], item) for name, item in value.items()}
    if isinstance(type_, list):
        return [to_sdk(_row(type_[0]), _row(row)) for row in value]
    match value:
        case None:
            return "00000000" if type_ == "DATS" else "0000-00-00T00:00:00,0000000"
        case dt.datetime():
            return value.replace(tzinfo=None).isoformat(timespec="microseconds").replace(".", ",") + "0"
        case dt.date() | dt.time():
            return value.isoformat().replace("-", "").replace(":", "")
        case bytes():
            return value.hex()
        case Decimal() if type_.startswith("DEC("):
            return format(value, "f")
    return str(value)


def from_sdk(type_, text):
    if isinstance(type_, dict):
        return {name: from_sdk(type_[name], item) for name, item in text.items()}
    if isinstance(type_, list):
        return [from_sdk(type_[0], row if isinstance(type_[0], dict) else row[""]) for row in text]
    match parts(type_)[0]:
        case "DATS":
            return dt.date.fromisoformat(text) if text.strip("0") else None
        case "TIMS":
            return dt.time.fromisoformat(text)
        case "UTCLONG":
            return dt.datetime.fromisoformat(text).replace(tzinfo=dt.UTC) if text.strip("0-T:,") else None
        case "RAW" | "RAWSTRING":
            return bytes.fromhex(text)
        case "DEC" | "DECFLOAT16" | "DECFLOAT34":
            return Decimal(text)
        case "FLTP":
            return float(text)
        case "INT1" | "INT2" | "INT4" | "INT8":
            return int(text)
    return text


def as_the_sdk_returns(call):
    """In a table inside a CHANGING structure, the SDK keeps the rows that it sent before those that came back. It also
    keeps a CHANGING string that comes back empty.
    """

    def joined(sent, returned):
        if isinstance(sent, dict):
            return {name: joined(sent[name], returned[name]) for name in sent}
        return sent + returned if isinstance(sent, list) else returned

    structures = [name for name, type_ in call.types["changing"].items() if isinstance(type_, dict)]
    kept = {name: call.outputs[name] or call.inputs[name] for name in call.changing_strings}
    return call.outputs | kept | {name: joined(call.inputs[name], call.outputs[name]) for name in structures}
