"""Text comes back letter for letter, whatever its language and encoding."""

import pytest

from heldout._readers.formats.content import CHUNK_BYTES
from heldout._util.errors import InputError
from tests.support.tables import read

WESTERN = ["Zürich", "São Tomé", "€", "25 °C", "µg/m³", "“so”", "Ærø", "¿qué?", "É", "½", "x²"]
OTHERS = ["Łódź", "Москва", "Αθήνα", "東京", "서울", "القاهرة", "กรุงเทพ", "Việt Nam", "ጥንቢ", "😀"]
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
def test_a_lone_word_in_a_name_or_a_cell(tmp_path, encoding):
    for word in WESTERN + OTHERS * (encoding in UNICODE):
        named = read(tmp_path, f"{word},x,y\nabc,1.5,0\n".encode(encoding))
        assert list(named.frame) == [word, "x", "y"]
        held = read(tmp_path, f"name,y\nabc,1\n{word},0\n".encode(encoding))
        assert held.frame["name"].tolist() == ["abc", word]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("shift", [-1, 0, 5000])
def test_the_first_accent_may_lie_far_down(tmp_path, encoding, shift):
    top = "name,y\n" + ("a" * 997 + ",1\n") * 1000
    word = "a" * (CHUNK_BYTES + shift - len(top)) + "ü"
    assert read(tmp_path, f"{top}{word},0\n".encode(encoding)).frame["name"].iloc[-1] == word


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_cells_padded_with_zero_bytes_are_no_utf16(tmp_path, encoding):
    table = read(tmp_path, "name,y\0\0\0\nKöln\0,1\0\0\0\n".encode(encoding))
    assert table.frame.to_numpy().tolist() == [["Köln", 1]]


def test_a_file_of_two_encodings_is_refused_at_its_line(tmp_path):
    with pytest.raises(InputError, match="line 3 .* not UTF-8"):
        read(tmp_path, "name,y\nKöln,1\n".encode() + "Köln,0\n".encode("cp1252"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("shift", range(4))
def test_a_large_file_may_be_sampled_inside_a_character(tmp_path, encoding, shift):
    word = "ab😀" * 99 if encoding != "utf-8" else "東😀" * 99
    cells = [f"{word}{'c' * 99 * (encoding != 'utf-8')}"] * (2 * CHUNK_BYTES // 680)
    content = "\n".join(["n" * (1 + shift), *cells]).encode(encoding)
    assert len(content) > 2 * CHUNK_BYTES
    assert read(tmp_path, content).frame.iloc[:, 0].tolist() == cells


def test_text_in_no_usual_encoding_is_refused_with_the_flag(tmp_path):
    content = "name,y\nTŤ,1\n".encode("cp1250")
    assert content.decode("utf-16-le")
    with pytest.raises(InputError, match="or Windows-1252 text.*--encoding"):
        read(tmp_path, content)
    assert read(tmp_path, content, encoding="cp1250").frame["name"].tolist() == ["TŤ"]
