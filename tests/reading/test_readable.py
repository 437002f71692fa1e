"""New names, labels, conversion exits and the texts of codes."""

import pickle

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import erpl
from erpl._cli import main

# Stored, and as SAP's documentation of the exit ALPHA has it shown.
NUMBERS = {
    "0000004711": "4711",
    "04711": "4711",
    "0000000000": "0",
    "00AB": "00AB",
    "": "",
    "4700000001": "4700000001",
}
LANGUAGES = {"E": "EN", "D": "DE", "1": "ZH", "c": "CA", "": "", "?": "?"}


@pytest.fixture
def documents(system):
    data = {"ID": range(len(NUMBERS)), "DOC": list(NUMBERS), "LANGU": list(LANGUAGES), "PLAIN": list(NUMBERS)}
    types = {
        "DOC": {"type": "CHAR(10)", "conversion_exit": "ALPHA"},
        "LANGU": {"type": "LANG", "conversion_exit": "ISOLA"},
    }
    system.add_table("ZT", data, key="ID", types=types)


def texts_in(system, table, code, text, *languages):
    rows = system.rows(table).to_pylist()
    return {row[code]: row[text] for language in languages for row in rows if row["SPRAS"] == language}


def test_a_dict_selects_and_renames(system, connection):
    columns = {"kunnr": "Customer no.", "VBELN": "order", "AUART": None}
    read = connection.read_table("VBAK", columns=columns, filter={"order": 7})
    stored = system.rows("VBAK", ["KUNNR", "VBELN", "AUART"]).slice(6, 1)
    assert read.to_pylist() == stored.rename_columns(["Customer no.", "order", "AUART"]).to_pylist()
    assert connection.read_table("VBAK", columns=columns, filter="VBELN = 7") == read
    items = connection.read_table("VBAP", columns={"VBELN": "order"}, filter=read.select(["order"]))
    assert set(items["order"].to_pylist()) == {"0000000007"}


def test_a_renamed_key_follows_a_reference(system, connection):
    system.add_table("ZT", {"ID": ["1", "2"], "NEXT": ["2", "1"]}, key="ID")
    keys = connection.read_table("ZT", columns={"NEXT": "ID"}, max_rows=1)
    assert connection.read_table("ZT", filter=keys)["ID"].to_pylist() == ["2"]


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"columns": {"ERDAT": "day", "AEDAT": "DAY"}}, erpl.ConfigError, "two columns named DAY"),
        ({"columns": {"ERDAT": ""}}, erpl.ConfigError, "Give it a text"),
        (
            {"columns": {"ERDAT": "AEDAT"}, "filter": {"AEDAT": None}},
            erpl.FilterError,
            "could be SAP's column",
        ),
        ({"names": ["a"]}, erpl.ConfigError, "To rename"),
        ({"texts": "ERNAM"}, erpl.ConfigError, "no texts for ERNAM"),
        ({"texts": "AUARD"}, erpl.ColumnNotFoundError, "Did you mean AUART"),
        ({"texts": "AUART", "filter": {"AUART_TEXT": "x"}}, erpl.FilterError, "Filter by AUART"),
    ],
)
def test_mistakes_are_named(connection, keywords, error, message):
    with pytest.raises(error, match=message):
        connection.read_table("VBAK", **keywords)


def test_labels_are_made_unique(system, connection):
    labels = {"A": "Day", "B": "day", "C": "", "D": "Amount", "E": "C", "F": "Mine"}
    types = {name: {"type": "CHAR(1)", "description": label} for name, label in labels.items()}
    system.add_table("ZT", {name: ["x"] for name in labels}, key="A", types=types)
    read = connection.read_table("ZT", columns={**dict.fromkeys("ABCDE"), "F": "own"}, names="labels")
    assert read.column_names == ["Day (A)", "day (B)", "C", "Amount", "C (E)", "own"]


def test_exits_show_values_as_screens_do(documents, generation, connection):
    read = connection.read_table("ZT", conversion_exits=True).sort_by("ID").to_pydict()
    assert (read["DOC"], read["LANGU"]) == (list(NUMBERS.values()), list(LANGUAGES.values()))
    assert read["PLAIN"] == list(NUMBERS)
    assert connection.read_table("ZT", conversion_exits=True, as_text="DOC").sort_by("ID")[
        "DOC"
    ].to_pylist() == list(NUMBERS)


def test_every_returned_value_finds_its_rows(documents, connection):
    read = connection.read_table("ZT", conversion_exits=True)
    lazy = connection.scan_polars("ZT", conversion_exits=True)
    for column in ("DOC", "LANGU"):
        values = read[column].to_pylist()
        for value in {*values, "0000004711" if column == "DOC" else "E"}:
            equal = [at for at, it in enumerate(values) if it == value]
            others = [at for at, it in enumerate(values) if it != value]
            assert lazy.filter(pl.col(column) == value).collect()["ID"].to_list() == equal
            assert lazy.filter(pl.col(column) != value).collect()["ID"].to_list() == others
            starting = [at for at, it in enumerate(values) if it.startswith(value[:1])]
            assert (
                lazy.filter(pl.col(column).str.starts_with(value[:1])).collect()["ID"].to_list() == starting
            )
            for filter, rows in (
                [({column: value}, equal), ([(column, "!=", value)], others)] if equal else []
            ):
                assert (
                    connection.read_table("ZT", filter=filter, conversion_exits=True)["ID"].to_pylist()
                    == rows
                )


def test_converted_keys_mean_exactly_their_stored_values(system, connection, tmp_path):
    wanted, others = ["0000004711", " X", "1.0", "A*1"], ["X", "0000000001", "00000004711"]
    alpha, isola = (
        {"type": "CHAR(10)", "conversion_exit": "ALPHA"},
        {"type": "LANG", "conversion_exit": "ISOLA"},
    )
    system.add_table("ZKEYS", {"DOC": wanted, "L": ["c"] * 4}, key="DOC", types={"DOC": alpha, "L": isola})
    rows = [{"DOC": doc, "L": language} for doc in wanted + others for language in "cC"]
    system.add_table("ZLOG", rows, key=["DOC", "L"], types={"DOC": "CHAR(90)", "L": "LANG"})
    keys = connection.read_table("ZKEYS", conversion_exits=True)
    assert connection.read_table("ZLOG", filter=keys) == system.rows("ZLOG").filter(
        pc.field("DOC").isin(wanted) & (pc.field("L") == "c")
    )
    assert connection.extract("ZLOG", tmp_path, filter=keys)["ZLOG"]["rows"] == 4
    assert main(["verify", "ZLOG", str(tmp_path), "--url", system.url + "&transport=native"]) == 0


def test_a_result_with_texts_is_a_table_of_keys(connection):
    keys = connection.read_table("MARA", columns="MATNR", texts="MATNR", max_rows=3)
    assert connection.read_table("MARA", filter=keys)["MATNR"] == keys["MATNR"]


def test_workers_read_each_text_once(system, connection):
    read = connection.read_table(
        "EKPO", columns="MATNR", texts=["MATNR", "WERKS"], partitions=4, package_size=3000
    )
    calls = [call for call in system.calls if call["table"] == "MAKT"]
    materials = len(set(read["MATNR"].to_pylist()))
    assert (sum(call["rows"] for call in calls), read["WERKS_TEXT"].null_count) == (materials, 0)
    assert len(calls) <= materials / 300


def test_converted_keys_find_their_items(system, connection):
    orders = connection.read_table("VBAK", columns="VBELN", max_rows=20, conversion_exits=True)
    expected = [it for it in system.rows("VBAP")["VBELN"].to_pylist() if int(it) <= 20]
    assert connection.read_table("VBAP", filter=orders)["VBELN"].to_pylist() == expected


@pytest.mark.parametrize("filter", ["DOC LIKE '%00%'", "DOC LIKE '_711'", "LANGU LIKE 'E%'", "LANGU > 'DE'"])
def test_what_sap_would_match_differently_is_refused(documents, connection, filter):
    with pytest.raises(erpl.FilterError, match="stored"):
        connection.read_table("ZT", filter=filter, conversion_exits=True)


@pytest.mark.parametrize("setting", [None, {"MASKE": "___-___"}, {"LEXFLAG": "X"}, {"FLAG0": "X"}])
def test_material_numbers_follow_the_system_s_settings(system, connection, setting):
    row = {"CONVID": "MATCONV", "MASKE": "", "LEXFLAG": "", "FLAG0": ""}
    system.add_table("TMCNV", [row | (setting or {})], key="CONVID")
    read = connection.read_table("MARA", columns="MATNR", max_rows=1, conversion_exits=True)
    assert read["MATNR"].to_pylist() == ["000000000000100000" if setting else "100000"]


@pytest.mark.parametrize(("lang", "languages"), [("EN", "E"), ("DE", "ED"), ("FR", "E")])
def test_texts_come_in_the_logon_language_or_in_english(system, generation, connect, lang, languages):
    keywords = {"columns": ["MATNR", "MTART"], "texts": ["MTART", "MATNR"], "filter": "MATNR < '102000'"}
    read = connect(lang=lang).read_table("MARA", **keywords, conversion_exits=True)
    assert read.column_names == ["MATNR", "MATNR_TEXT", "MTART", "MTART_TEXT"]
    materials = texts_in(system, "MAKT", "MATNR", "MAKTX", *languages)
    types = texts_in(system, "T134T", "MTART", "MTBEZ", *languages)
    assert read["MATNR_TEXT"].to_pylist() == [materials[it.zfill(18)] for it in read["MATNR"].to_pylist()]
    assert read["MTART_TEXT"].to_pylist() == [types[it] for it in read["MTART"].to_pylist()]
    assert sum(call["rows"] for call in system.calls if call["table"] == "MAKT") <= 2 * read.num_rows


def test_fixed_values_and_names_are_texts_too(system, connect):
    names = dict(zip(*system.rows("KNA1", ["KUNNR", "NAME1"]).to_pydict().values(), strict=True))
    read = connect(lang="DE").read_table("BSEG", texts=["SHKZG", "KUNNR"], max_rows=500)
    for row in read.to_pylist():
        assert (row["SHKZG_TEXT"], row["KUNNR_TEXT"]) == (
            {"S": "Soll", "H": "Haben"}[row["SHKZG"]],
            names.get(row["KUNNR"]),
        )


def test_a_key_of_several_columns_follows_the_foreign_key(system, connection):
    code = {"type": "CHAR(3)", "check_table": "ZREGION"}
    rows = [
        {"ID": 1, "LAND": "DE", "TO_LAND": "US", "TO_REGION": "BY"},
        {"ID": 2, "LAND": "US", "TO_LAND": "DE", "TO_REGION": "BY"},
    ]
    system.add_table("ZT", rows, key="ID", types={"TO_REGION": code})
    system.add_table("ZREGION", [{"LAND": "DE", "REGION": "BY"}], key=["LAND", "REGION"])
    text = {"SPRAS": "E", "LAND": "DE", "REGION": "BY", "NAME": "Bavaria"}
    system.add_table("ZREGIONT", [text], key=["SPRAS", "LAND", "REGION"], types={"SPRAS": "LANG"})
    link = {
        "TABNAME": "ZREGIONT",
        "FIELDNAME": "REGION",
        "AS4LOCAL": "A",
        "CHECKTABLE": "ZREGION",
        "FRKART": "TEXT",
    }
    system.add_table("DD08L", [link], key="TABNAME")
    parts = [
        {
            "TABNAME": "ZT",
            "FIELDNAME": "TO_REGION",
            "PRIMPOS": f"000{at}",
            "AS4LOCAL": "A",
            "FORTABLE": "ZT",
            "FORKEY": name,
        }
        for at, name in [(1, "TO_LAND"), (2, "TO_REGION")]
    ]
    system.add_table("DD05S", parts, key="PRIMPOS")
    assert connection.read_table("ZT", texts="TO_REGION")["TO_REGION_TEXT"].to_pylist() == [None, "Bavaria"]
    system.add_table("DD05S", [parts[0] | {"FORTABLE": "*", "FORKEY": ""}, parts[1]], key="PRIMPOS")
    with pytest.raises(erpl.ConfigError, match="whole key of ZREGION"):
        connection.read_table("ZT", texts="TO_REGION")


def test_a_number_finds_its_fixed_value(system, connection):
    system.add_table(
        "ZT", {"N": ["00", "07", "08"]}, key="N", types={"N": {"type": "NUMC(2)", "domain": "ZD"}}
    )
    values = {"DOMVALUE_L": ["00", "7"], "DDTEXT": ["None", "Seven"]}
    same = {"DOMNAME": ["ZD"] * 2, "DDLANGUAGE": ["E"] * 2, "AS4LOCAL": ["A"] * 2}
    system.add_table("DD07T", values | same, key="DOMVALUE_L")
    assert connection.read_table("ZT", texts="N")["N_TEXT"].to_pylist() == ["None", "Seven", None]


def test_a_text_can_be_named_and_stand_alone(connection):
    def names(**keywords):
        return connection.scan_table("MARA", texts="MTART", **keywords).schema.names

    assert names(columns={"MTART": "kind", "MATNR": None}) == ["kind", "kind_TEXT", "MATNR"]
    assert names(columns={"MTART_TEXT": "kind", "MATNR": None}) == ["kind", "MATNR"]
    assert names(columns="MATNR") == ["MATNR", "MTART_TEXT"]
    assert names(columns="MTART", names="labels") == ["Material type", "Material type (text)"]


def test_polars_and_split_scans_keep_names_and_texts(system, connection):
    keywords = {"columns": {"MATNR": "material", "MTART": None}, "names": "labels", "texts": "MTART"}
    keywords["filter"] = [("material", "like", "RM-%")]
    whole = connection.read_polars("MARA", **keywords)
    lazy = connection.scan_polars("MARA", **keywords)
    for condition in (pl.col("Material type") == "ROH", pl.col("Material type (text)") == "Service"):
        query = lambda frame: frame.filter(condition).select("Material type (text)")  # noqa: B023, E731
        assert query(lazy).collect().equals(query(whole))
    parts = pickle.loads(pickle.dumps(connection.scan_table("MARA", **keywords).split(2)))
    assert pl.DataFrame(pa.concat_tables(map(pa.table, parts))).equals(whole)


@pytest.mark.parametrize(
    "keywords",
    [{"columns": {"MANDT": "c"}}, {"names": "labels"}, {"conversion_exits": True}, {"texts": "MWAER"}],
)
def test_stored_tables_keep_stored_values(connection, tmp_path, keywords):
    for store in (connection.extract, connection.sync):
        with pytest.raises(erpl.ConfigError, match="keeps SAP's names and stored values"):
            store("T000", tmp_path, **keywords)


def test_describe_shows_domain_and_check_table_in_any_frame(connection):
    described = connection.describe("MARA")
    for frame in (
        pd.DataFrame(described),
        described.to_pandas(),
        pl.DataFrame(described),
        described.to_polars(),
    ):
        facts = dict(zip(frame["name"], zip(frame["domain"], frame["check_table"], strict=True), strict=True))
        assert (facts["MTART"], facts["MATNR"]) == (("MTART", "T134"), ("MATNR", ""))


def test_the_command_takes_them_as_flags(system, capsys):
    flags = ["--columns", "MATNR=number,MTART", "--names", "labels", "--conversion-exits", "--texts", "MTART"]
    assert main(["read", "MARA", "--url", system.url + "&transport=native", "--max-rows", "1", *flags]) == 0
    head, row = capsys.readouterr().out.splitlines()
    assert (head, row[:9]) == ('"number","Material type","Material type (text)"', '"100000",')


def test_the_primary_key_is_given_only_where_it_identifies_a_row(system, connection):
    def key(table="VBAP", **keywords):
        return connection.scan_table(table, **keywords).primary_key

    system.add_table("ZR", {"ID": [1, 1]}, key="ID", replacement_object="ZR_V")
    assert key() == ["MANDT", "VBELN", "POSNR"]
    assert key(columns={"POSNR": "item", "VBELN": None, "MATNR": "POSNR"}) == ["item", "VBELN"]
    assert [key(columns={"VBELN": None, "MATNR": "POSNR"}), key(conversion_exits=True), key("ZR")] == [
        None
    ] * 3
