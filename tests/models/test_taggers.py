import subprocess
import sys

from textblob.en import parser

from agent.engine.messages import parse_message
from agent.sample import SAMPLE
from models.taggers import _WORD, TAGGERS


def test_english_tags_are_those_of_textblob():
    tagger = TAGGERS["english"]()
    texts = [parse_message(line).text for line in SAMPLE.read_bytes().splitlines()]

    for text in [*texts, "", "Zorbly blorfing Qux 1234 frobs can't übermäßig 안녕"]:
        assert tagger(text) == [(word.lower(), tag) for word, tag in parser.find_tags(_WORD.findall(text))]


def test_tagging_does_not_import_nltk():
    check = "import sys, models.taggers as t; t.TAGGERS['english']()('hi'); assert 'nltk' not in sys.modules"

    subprocess.run([sys.executable, "-c", check], check=True)
