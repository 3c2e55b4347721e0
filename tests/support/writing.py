"""Writes rows of English and Hausa in every way that a reader takes."""

import bz2
import csv
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from xml.sax.saxutils import escape

import openpyxl
import polib
import pyarrow
import pyarrow.parquet


def _delimited(delimiter, quoting=csv.QUOTE_MINIMAL):
    def write(table):
        csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows(table)
        return text.getvalue()

    return write


def _crawled(table):
    return "".join("\t".join(" ".join(text.split()) for text in row) + "\n" for row in table)


def _workbook(table):
    book = openpyxl.Workbook()
    for row in table:
        book.active.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def _records(rows):
    return [{"id": n, "translation": {"ha": ha, "en": en}} for n, (en, ha) in enumerate(rows)]


def _columnar(new_writer):
    def write(rows):
        table, content = pyarrow.Table.from_pylist(_records(rows)), io.BytesIO()
        with new_writer(content, table.schema) as writer:
            writer.write_table(table)
        return content.getvalue()

    return write


def _xml(whole, unit):
    return lambda rows: whole.format("\n".join(unit.format(*map(escape, row)) for row in rows))


def _po(rows):
    catalogue = polib.POFile(wrapwidth=0)
    catalogue.metadata = {"Language": "ha"}
    for row in rows:
        source, target = (" ".join(text.split()) for text in row)
        catalogue.append(polib.POEntry(msgid=source, msgstr=target))
    return str(catalogue)


# By the file's name. These take a table: the rows, with any title, header or other columns.
TABLES = {
    "commas.csv": _delimited(","),
    "semicolons.csv": _delimited(";"),
    "bars.csv": _delimited("|", csv.QUOTE_ALL),
    "quoted.tsv": _delimited("\t"),
    "crawled.tsv": _crawled,
    "book.xlsx": _workbook,
}
# These take the rows alone.
OTHERS = {
    "t.jsonl": lambda rows: "".join(
        json.dumps(each, ensure_ascii=False) + "\n" for each in _records(rows)
    ),
    "t.json": lambda rows: json.dumps(_records(rows), indent=2),
    "t.parquet": _columnar(pyarrow.parquet.ParquetWriter),
    "t.arrow": _columnar(pyarrow.ipc.new_stream),
    "t.feather": _columnar(pyarrow.ipc.new_file),
    "t.po": _po,
    "t.tmx": _xml(
        '<?xml version="1.0" encoding="UTF-8"?><tmx><body>{}</body></tmx>',
        '<tu><tuv lang="en"><seg>{}<ph>&lt;b></ph></seg></tuv>'
        '<tuv lang="ha"><seg>{}</seg></tuv></tu>',
    ),
    "one.xlf": _xml(
        '<xliff><file source-language="en" target-language="ha">{}</file></xliff>',
        '<trans-unit><source/><seg-source><mrk mtype="seg" mid="1">{}</mrk></seg-source>'
        '<target><mrk mtype="seg" mid="1">{}</mrk></target></trans-unit>',
    ),
    "two.xlf": _xml(
        '<xliff srcLang="en" trgLang="ha"><file>{}</file></xliff>',
        "<unit><segment><source>{}</source><target>{}</target></segment></unit>",
    ),
    "wmt.xml": _xml(
        "<dataset>{}</dataset>",
        '<doc><src lang="en"><seg id="1">{}</seg></src>'
        '<ref lang="ha"><seg id="1">{}</seg></ref></doc>',
    ),
}


def _zipped(name, content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _tarred(name, content):
    (member := tarfile.TarInfo(name)).size = len(content)
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()[: 1024 + len(content) + 512]  # without most of its padding


# By the suffix that each adds.
PACKINGS = {
    "": lambda _, content: content,
    ".gz": lambda _, content: gzip.compress(content, mtime=0),
    ".bz2": lambda _, content: bz2.compress(content),
    ".xz": lambda _, content: lzma.compress(content, preset=0),
    ".zip": _zipped,
    ".tar": _tarred,
}
