"""`teachback serve` in a process of its own, on loopback."""

import io
import subprocess
import sys
from contextlib import contextmanager

import docx
import openpyxl
import pytest

ENGLISH, HAUSA = "red dog sees the fish", "ja kare gani wannan kifi"


@contextmanager
def service_of(export, *flags, python=(sys.executable, "-m", "teachback")):
    """The process, with its `url`. It must print nothing but its address, and end well."""
    command = [*python, "serve", "--model", export, "--port", "0", *flags]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("no_proxy", "127.0.0.1")
        try:
            first_line = process.stderr.readline()
            assert first_line.startswith("Serving"), first_line
            process.url = first_line.split()[-1]
            yield process
        finally:
            process.terminate()
        assert (process.wait(30), process.stderr.read()) == (0, "")


def word_file(*paragraphs):
    document = docx.Document()
    for each in paragraphs:
        document.add_paragraph(each)
    document.save(file := io.BytesIO())
    return file.getvalue()


def paragraphs_of(content):
    return [each.text for each in docx.Document(io.BytesIO(content)).paragraphs]


def corrected(sheet, source, translation):
    workbook = openpyxl.load_workbook(io.BytesIO(sheet))
    (row,) = (each for each in workbook.active if each[0].value == source)
    row[1].value = translation
    workbook.save(file := io.BytesIO())
    return file.getvalue()
