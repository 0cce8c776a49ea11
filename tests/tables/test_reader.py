import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from satquery import SatQueryError
from satquery.tables.reader import QuestionTable
from satquery.tables.tasks import with_tasks

ROWS = [("Where is the café, by the pier?", "grounding"), ('Is it a "farm"; or not’s?', "vqa"), ("Fuse", "optical_sar")]


def delimited(delimiter=",", header=("question", "task"), rows=ROWS):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([header, *rows])
    return text.getvalue()


def workbook(**sheets):
    book, data = Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def tasks_in(found):
    return [task for _, task in with_tasks(found, found.path)]


@pytest.fixture
def table(tmp_path):
    def save(name, content, labelled=True):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return QuestionTable(tmp_path / name, labelled=labelled)

    return save


SAVED = {
    "bom.csv": delimited().encode("utf-8-sig"),
    "utf16.csv": delimited().encode("utf-16"),
    "windows.csv": delimited().encode("cp1252"),
    "old_mac_endings.csv": delimited().replace("\r\n", "\r"),
    "semicolons.csv": "sep=;\n" + delimited(";"),
    "tabs.tsv": delimited("\t", ("Text", "Intent")),
    "unicode_text.txt": delimited("\t").encode("utf-16"),
    "title.csv": "Questions\nMarch, second round\n\n" + delimited(),
    "empty_rows.csv": delimited().replace("\r\n", "\r\n , \r\n\r\n"),
    "joined.csv": delimited(rows=ROWS[:1]) + "\ufeff" + delimited(rows=ROWS[1:]),
    "joined_quoted.csv": delimited(rows=ROWS[:1]) + '\ufeff"question","task"\n' + delimited(header=(), rows=ROWS[1:]),
    "stray_nul.csv": delimited().replace("Fuse", "Fuse\0"),
    "fenced.csv": f"```csv\n{delimited()}```\n",
    "case.csv": delimited(",", (" QUERY ", "Label"), [(q, t.replace("_", " ").title()) for q, t in ROWS]),
    "rows.jsonl": "\n\n".join(json.dumps({"Text": text, "label": task}) for text, task in ROWS),
    "sheets.xlsx": workbook(
        Cover=[["Questions"]], Data=[["Title"], [], [None, "Question", "Task"]] + [[None, *r] for r in ROWS]
    ),
    "really_a_workbook.csv": workbook(Data=[("question", "task"), *ROWS]),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(table, name):
    found = table(name, SAVED[name])
    assert [(record.question, task) for record, task in with_tasks(found, found.path)] == ROWS


@pytest.mark.parametrize("name", ["list.txt", "list.csv"])
def test_a_plain_list_keeps_its_commas(table, name):
    lines = ["Text, if any, on the roof", "Is it wet?", "Count them, please"]
    content = "\n".join(["question"] * name.endswith("csv") + lines)
    assert [record.question for record in table(name, content, labelled=False)] == lines


def test_rows_are_numbered_as_a_spreadsheet_shows_them_and_passed_rows_are_named(table):
    found = table("a.csv", 'Survey\n\nid,question,\n7,"two\nlines",\n\nid,question,\n8,b,late\n', labelled=False)
    assert [(r.number, r.others) for r in found] == [(4, {"id": "7"}), (7, {"id": "8", "column_3": "late"})]
    assert found.notes == [
        "a.csv: the header is in row 3, so row 1 above it held no question.",
        "a.csv: the header is repeated in row 6.",
        "a.csv: quotation marks join several lines into row 4; "
        "if those lines are separate questions, remove the marks.",
    ]


def test_an_accent_far_down_decides_the_encoding(table):
    found = table("a.txt", ("Is it wet?\n" * 7000 + "A café?").encode("cp1252"), labelled=False)
    assert list(found)[-1].question == "A café?"


def test_another_code_page_keeps_its_questions_and_the_note_gives_the_fix(table):
    found = table("a.csv", "question,note\nIs it wet?,Проверить снимок\n".encode("cp1251"), labelled=False)
    assert [record.question for record in found] == ["Is it wet?"]
    assert "read as cp1252; if letters look wrong, save it as UTF-8" in found.notes[0]


def test_a_file_in_two_encodings_is_not_read_in_silence(table):
    found = table("a.txt", "A café?\n".encode() + "A forêt?".encode("cp1252"), labelled=False)
    assert list(found)[1].question == "A forêt?"
    assert "if letters look wrong, save it as UTF-8" in found.notes[0]


@pytest.mark.parametrize(
    ("label", "task"), [("Change VQA", "change"), ("optical+SAR", "optical_sar"), ("ＶＱＡ", "vqa")]
)
def test_label_spellings(table, label, task):
    found = table("a.csv", f"text,task\nx,{label}")
    assert tasks_in(found) == [task]


FAULTS = {
    "blank.csv": ("question,task\nsecret,vqa\n\u200b,vqa", "row 3: the question is blank"),
    "long.csv": (f"question,task\n{'secret ' * 600},vqa", "row 2: the question has 4,199 characters"),
    "huge.csv": (f"question,task\n{'secret ' * 20_000},vqa", "row 2: a cell has over"),
    "comma.csv": ("question,task\nsecret, too,vqa", "row 2: it has more cells"),
    "quote.csv": ('question,task\n"secret,vqa\nsecret,vqa\n', "row 2: a quotation mark"),
    "label.csv": ("question,Label\nsecret,cout", "1 row has no known task in the column 'Label': 'cout' in row 2. Use"),
    "no_label.csv": ("question,task\nsecret", "column 'task': a blank in row 2"),
    "loose.csv": ("question,type,category\nsecret,vqa,change", "'type' and 'category' could each be the task"),
    "stray.csv": (
        'question,task\na,vqa\n"secret,vqa\nb, c,caption\nd 5",vqa',
        "row 3: a stray quotation mark joins 3 rows",
    ),
    "stray_last.csv": ('task;question\nvqa;"secret\r\nchange;b"', "row 2: a stray quotation mark joins 2 rows"),
    "stray_note.tsv": (
        'text\ttask\tnote\nsecret\tvqa\t"a\nb\tvqa\nc\tvqa\t5"',
        "row 2: a stray quotation mark joins 3",
    ),
    "two.csv": ("question,Text,task\nsecret,b,vqa", "row 1: the columns 'question' and 'Text'"),
    "twice.csv": ("question,task,task\nsecret,vqa,change", "row 1: the columns 'task' and 'task'"),
    "unlabelled.csv": ("question,site\nsecret,a", "row 1: no column is named task.* Found: 'question', 'site'"),
    "unnamed.csv": ("Survey\nFrage,Aufgabe\nsecret,vqa", "row 2: no header .* Found: 'Frage', 'Aufgabe'"),
    "unnamed.jsonl": ('{"q": "secret", "task": "vqa"}', "no column is named question.* Found: 'q', 'task'"),
    "empty.csv": ("", "no questions"),
    "unmarked_utf16.csv": (delimited().encode("utf-16-be"), "save it as UTF-8"),
    "cut.csv": (delimited().encode("utf-16")[:-1], "cut short"),
    "picture.csv": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", "not text"),
    "broken.jsonl": ('{"text": "a", "task": "vqa"}\n{"text": "secret', "row 2: it is not one whole JSON object"),
    "nested.jsonl": ('{"text": ["secret"], "task": "vqa"}', "row 1: the question is a list"),
    "cut.xlsx": (SAVED["sheets.xlsx"][:900], "damaged"),
    "old.xlsx": (b"\xd0\xcf\x11\xe0", "password-protected"),
    "error.xlsx": (workbook(A=[("text", "task"), ("#NAME?", "vqa")]), "row 2: .* formula error"),
    "both.xlsx": (workbook(A=[("text", "task"), *ROWS], B=[("text", "task"), *ROWS]), "sheets 'A' and 'B'"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_names_the_file_the_row_and_the_cause_but_no_question(table, name):
    content, cause = FAULTS[name]
    found = table(name, content)
    with pytest.raises(SatQueryError, match=cause) as caught:
        tasks_in(found)
    assert caught.value.code == "unreadable_table"
    assert caught.value.message.startswith(name)
    assert "secret" not in caught.value.message


def test_bad_labels_are_listed_together_up_to_ten(table):
    labels = ["cout", "vqa", "", "x" * 500, *["cout"] * 9]
    with pytest.raises(SatQueryError) as caught:
        tasks_in(table("a.csv", delimited(rows=[("Any?", label) for label in labels])))
    assert caught.value.message.startswith(
        "a.csv: 12 rows have no known task in the column 'task': 'cout' in rows 2, 6, 7, 8, 9, 10, 11, 12; "
        f"a blank in row 4; '{'x' * 30}…' in row 5; and 2 more. Use one of vqa, "
    )


@pytest.mark.parametrize(
    ("header", "said"),
    [
        ("question,category,site", "'category' was taken for the task"),
        ("question,label,type", "'label' was taken for the task"),
        ("text,task,prompt", "'text' was taken for the question"),
        ("question,task,category", None),
        ("text,label,site", None),
    ],
)
def test_a_column_that_was_a_guess_is_named(table, header, said):
    found = table("a.csv", f"{header}\nAny?,vqa,change")
    assert tasks_in(found) == ["vqa"]
    assert [said in note for note in found.notes] == ([True] if said else [])


@pytest.mark.parametrize("content", ['question\n"One?\nTwo?\nThree"', 'question,note\nOne?,"a\nTwo?,b"'])
def test_rows_that_stray_marks_may_have_joined_are_named_when_no_label_can_tell(table, content):
    found = table("a.csv", content, labelled=False)
    assert len(list(found)) == 1
    assert "join several lines into row 2" in found.notes[0]


def test_a_note_of_several_lines_is_one_cell(table):
    found = table("a.csv", 'question,task,note\nAny?,vqa,"Was it\nchange\nor not, though"')
    assert (tasks_in(found), found.notes) == (["vqa"], [])


def test_columns_without_a_header_are_not_read_as_one_question(table):
    with pytest.raises(SatQueryError, match="row 1: it has several cells"):
        list(table("a.csv", "1;Is it wet?\n2;Count them", labelled=False))


@given(st.lists(st.text('ab ,;|\t\n"é', max_size=8), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_no_punctuation_loses_or_changes_a_row(tmp_path_factory, middles, delimiter):
    questions, path = [f"q{middle}?" for middle in middles], tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(delimited(delimiter, rows=[(question, "vqa") for question in questions]).encode())
    assert [record.question for record in QuestionTable(path, labelled=True)] == questions
