"""Reads SAP tables through RFC_READ_TABLE into Arrow, in parallel."""
