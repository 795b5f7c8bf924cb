import json

from ghost_encoder.corpus.pages import is_song_page, page_lyrics
from tests.corpus.services import BLOCK_PAGE


def embedded(html):
    state = json.dumps({"songPage": {"lyricsData": {"body": {"html": html}}}})
    literal = state.replace("\\", "\\\\").replace("'", "\\'").replace("/", "\\/")
    return f"<script>window.__PRELOADED_STATE__ = JSON.parse('{literal}');</script>"


def test_only_the_containers_are_read_and_each_once():
    html = f"""<div class="About__Container">A song by Birch.</div>
    <div data-lyrics-container="true"><div class="LyricsHeader__Container-sc-1">3 Contributors
    <div>Birch wrote this… Read More</div></div>[Verse]<br/><a><span>Salt &amp; <i>rope</i>
    <span data-exclude-from-selection="true">See Birch Live</span></span></a><br>Gulls</div>
    <div class="RightSidebar">You might also like</div>
    <div data-lyrics-container="true">Low tide<!-- advert --><br/><br/>[Outro]<br/></div>
    <div data-lyrics-container="true">Home</div>{embedded("<p>Salt &amp; rope</p>")}"""
    assert page_lyrics(html) == "[Verse]\nSalt & rope\nGulls\nLow tide\n\n[Outro]\nHome"


def test_lyrics_may_lie_only_in_the_embedded_state():
    html = embedded('<p>It\'s low tide<br>\n<a href="/1">Café</a> closed</p>\n\n')
    assert is_song_page(html)
    assert page_lyrics(html) == "It's low tide\nCafé closed"


def test_an_instrumental_is_told_from_a_block():
    html = '<div class="LyricsPlaceholder__Message-sc-1">This song is an instrumental</div>'
    assert is_song_page(html)
    assert page_lyrics(html) == "[Instrumental]"
    assert not is_song_page(BLOCK_PAGE)
