import pytest

from pangrad import DataError
from pangrad.formats.label_lists import read_label_list

CLEAN = [("a/1.jpg", "cat"), ("b/my, 大 2.JPG", "big dog")]
NUMBERED = [("1.jpg", "3"), ("2.jpg", "10")]


def read(tmp_path, content, **options):
    path = tmp_path / "list.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [(row.path, row.label) for row in read_label_list(path, (".jpg",), **options)]


FORMS = {
    "spaces": "a/1.jpg cat\nb/my, 大 2.JPG   big dog\n",
    "tabs": "a/1.jpg\tcat\nb/my, 大 2.JPG\tbig dog",
    "commas": 'a/1.jpg, cat\n"b/my, 大 2.JPG", big dog\n',
    "semicolons": "a/1.jpg ; cat;\nb/my, 大 2.JPG;big dog;\n;;\n",
    "quoted": '"a/1.jpg" "cat"\n"b/my, 大 2.JPG" "big dog"\n',
    "header": "image label\na/1.jpg cat\nb/my, 大 2.JPG big dog\n",
    "title and comment": "My pets\n\nfile;kind\na/1.jpg;cat\n# old.jpg;cat\nb/my, 大 2.JPG;big dog\n",
    "label first": "cat\ta/1.jpg\nbig dog\tb/my, 大 2.JPG\n",
    "more columns": ";File;Width;Label\n0;a/1.jpg;640;cat\n1;b/my, 大 2.JPG;;big dog\n",
    "windows": "\ufeffa\\1.jpg\tcat\r\n\r\nb\\my, 大 2.JPG\tbig dog\r\n \r\n",
    "one-hot": 'filename, big dog, cat, Unlabeled\na/1.jpg, 0, 1, 0\n"b/my, 大 2.JPG", 1, 0, 0\n',
    "one-hot with others": "Pets\n;file;width;cat;big dog;\n0;a/1.jpg;640;1,0;0,0;\n1;b/my, 大 2.JPG;32;;TRUE;\n",
    "flags beside a label": "file;label;checked;blurred\na/1.jpg;cat;1;0\nb/my, 大 2.JPG;big dog;1;1\n",
    "long lines": f"file;label;mask\na/1.jpg;cat;{'12 7 ' * 50_000}\nb/my, 大 2.JPG;big dog;\n",
    "old mac": "a/1.jpg\tcat\rb/my, 大 2.JPG\tbig dog\r",
}


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_forms_give_the_clean_result(tmp_path, content):
    assert read(tmp_path, content) == CLEAN


@pytest.mark.parametrize(
    "content",
    [
        "1.jpg 3\n2.jpg 10",
        "path,y\n1.jpg,3.0\n2.jpg,10.0",
        "1.jpg;03\n2.jpg;10,0",
        "file 10 3\n1.jpg 0 1\n2.jpg 1 0",
        "1.jpg,0,0,0,1,0,0,0,0,0,0,0\n2.jpg,0,0,0,0,0,0,0,0,0,0,1",
    ],
)
def test_numbers_as_spreadsheets_write_them(tmp_path, content):
    assert read(tmp_path, content) == NUMBERED


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "gbk", "shift_jis"])
def test_another_encoding_needs_the_option(tmp_path, encoding):
    content = FORMS["tabs"].encode(encoding)
    with pytest.raises(DataError, match="--encoding"):
        read(tmp_path, content)
    assert read(tmp_path, content, encoding=encoding) == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no line with an image and a label"),
        ("1.jpg\n2.jpg\n", "no line with an image and a label"),
        ("id,label\n001,cat\n", "needs its suffix"),
        ("1.jpg cat\n\n2.jpg\n", "line 3"),
        ("1.jpg\n2.jpg cat\n", "line 1"),
        ("1.jgp cat\n2.jpg cat\n", "line 1"),
        ("1.jgp,cat\n2.jpg,cat\n", "line 1"),
        ("1.jpg,cat\n2.jpg,\n", "line 2"),
        ("1.jpg,cat\n2.jpg;dog\n", "line 2"),
        ("1.jpg,cat\n2.jpg,cat,dog\n", "line 2"),
        ("1.jpg,cat,640\n", "which of .* is the label"),
        ("1.jpg 1 0 1\n", "exactly one class, but this has 0 and 2"),
        ("file,a,b\n1.jpg,1,0\n2.jpg,0,0\n", "line 3.* has none"),
        ("1.jgp,1,0,0\n2.jpg,0,1,0\n", "line 1"),
        ("1.jpg 1 7 2\n", "one name or one whole number"),
        ("1.jpg 0.53\n", "one name or one whole number"),
        ("x" * 10_000_001, "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(DataError, match=rf"list\.txt.*{message}"):
        read(tmp_path, content)
