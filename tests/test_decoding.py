import pytest
from charset_normalizer.utils import any_specified_encoding

from satquery.decoding import decode_text

WESTERN = ["What changed near São Paulo?", "Is it over 5 km² or 20°C?", "it’s €5", "Évora\nCœur", "Où est la forêt ?"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_few_accents_read_as_they_were_saved(encoding):
    texts = [f"question,task\r\n{text},vqa\r\n" for text in WESTERN]
    assert [str(decode_text(text.encode(encoding))) for text in texts] == texts


@pytest.mark.parametrize("text", ["€", "°C", "µm ±3", "code,name\n1,€\n2,Лес\n", '{"1":"Forêt\nÉté 007"}', "东湖", ""])
def test_utf_8_is_never_taken_for_anything_else(text):
    assert str(decode_text(text.encode())) == text


def test_an_encoding_that_xml_declares_is_used():
    data = '<?xml version="1.0" encoding="ISO-8859-2"?><name>Łódź</name>'.encode("iso8859-2")
    assert "Łódź" in str(decode_text(data, any_specified_encoding(data)))
