"""Formats that researchers have and that are not read, so that a message can name them."""

import re

_BY_ENDING = {
    "a MATLAB file": (".mat",),
    "an E-Prime data file": (".edat", ".edat2", ".edat3", ".emrg", ".emrg2", ".emrg3"),
    "PsychoPy's own binary file": (".psydat",),
    "a Python pickle": (".pkl", ".pickle"),
    "a NumPy file": (".npy", ".npz"),
    "a SAS file": (".sas7bdat", ".xpt"),
    "an SPSS portable or output file": (".por", ".spv"),
    "a JASP file": (".jasp",),
    "a jamovi file": (".omv",),
    "a binary Excel workbook": (".xlsb",),
    "a Numbers document": (".numbers",),
    "a Word document": (".doc", ".docx"),
    "a JATOS archive": (".jrzip",),
    "an EDF recording": (".edf",),
    "a Feather file": (".feather", ".arrow"),
    "an SQLite database": (".sqlite", ".sqlite3"),
    "an HDF5 file": (".h5", ".hdf5"),
    "a compressed file": (".gz", ".bz2", ".xz", ".7z", ".rar", ".zip"),
}
_BY_START = {
    "a MATLAB file": (b"MATLAB 5.0", b"MATLAB 7.3"),
    "a PDF document": (b"%PDF-",),
    "an SQLite database": (b"SQLite format 3\0",),
    "an HDF5 file": (b"\x89HDF",),
    "a Feather file": (b"ARROW1\0", b"FEA1\0"),
    "a compressed file": (b"\x1f\x8b", b"\xfd7zXZ\0", b"7z\xbc\xaf", b"Rar!\x1a", b"BZh91AY"),
    "a web page": (b"<!DOCTYPE html", b"<!doctype html", b"<html"),
    "an XML file": (b"<?xml",),
}
_KINDS = {mark: kind for table in (_BY_ENDING, _BY_START) for kind, marks in table.items() for mark in marks}
_START = re.compile(b"|".join(re.escape(start) for starts in _BY_START.values() for start in starts))


def other_format(name: str, data: bytes = b"") -> str | None:
    """Such as "a MATLAB file", by how the file starts or else by how its name ends."""
    start = _START.match(data)
    return _KINDS.get(start[0] if start else name[name.rfind(".") :].lower())
