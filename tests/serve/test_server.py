"""A server that the tests start on loopback."""

import asyncio
import http.client
import json
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
from deep_translator import LibreTranslator
from libretranslatepy import LibreTranslateAPI
from support import start, write_lines

from rnnmt.serve.batcher import Batcher, QueueFull
from rnnmt.serve.html import Page

ONE, EINS = "The dog sees a cat.", "Der Hund sieht eine Katze."
PAIR = {"source": "en", "target": "de", "api_key": "sesame"}


class Server:
    def __init__(self, *flags):
        self.process = start("serve", "--port", 0, *flags)
        self.port = int(self.process.stderr.readline().rpartition(b":")[2])
        self.url = f"http://127.0.0.1:{self.port}/"

    def send(self, path, body=None, headers=None, method="POST"):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request(method, path, body, headers or {})
        return connection

    def ask(self, *request, **details):
        response = self.send(*request, **details).getresponse()
        return response.status, json.load(response)

    def translate(self, **parameters):
        return self.ask("/translate", json.dumps(PAIR | parameters), {"Content-Type": "application/json"})


@pytest.fixture(scope="module")
def server(model, reverser, tmp_path_factory):
    keys = write_lines(tmp_path_factory.mktemp("keys") / "keys", ["sesame", ""])
    models = ["-m", model, "--languages", "en:de", "-m", reverser("default"), "--languages", "fr:de"]
    running = Server(*models, "--api-key-file", keys, "--cors-origin", "https://a.example")
    yield running
    running.process.terminate()
    assert running.process.communicate(timeout=60) == (b"", b"")  # no text or key was logged


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def test_the_public_clients_work(server):
    client = LibreTranslateAPI(server.url, "sesame")
    assert client.translate(ONE, "en", "de") == EINS and client.detect(ONE)[0]["language"] == "en"
    assert {"code": "en", "name": "English", "targets": ["de"]} in client.languages()
    assert (
        LibreTranslator(source="en", target="de", api_key="sesame", custom_url=server.url).translate(ONE)
        == EINS
    )


def test_json_forms_and_the_query_string_are_alike(server):
    fields, expected = PAIR | {"q": f" {ONE}\n"}, (200, {"translatedText": f" {EINS}\n"})
    parts = "".join(
        f'--b\r\nContent-Disposition: form-data; name="{k}"\r\n\r\n{v}\r\n' for k, v in fields.items()
    )
    assert server.translate(**fields) == server.ask(f"/translate?{urlencode(fields)}") == expected
    assert server.ask("/translate", urlencode(fields)) == expected
    assert (
        server.ask("/translate", parts + "--b--\r\n", {"Content-Type": "multipart/form-data; boundary=b"})
        == expected
    )
    assert server.ask("/health", method="GET") == (200, {"status": "ok"})


def test_a_list_with_detection_and_alternatives(server):
    _, answer = server.translate(q=[ONE, "a b c"], source="auto", alternatives=2)
    assert answer["translatedText"][0] == EINS and [
        one["language"] for one in answer["detectedLanguage"]
    ] == ["en", "fr"]
    assert len(answer["alternatives"][0]) == 2 and EINS not in answer["alternatives"][0]
    assert 90 < answer["detectedLanguage"][0]["confidence"] <= 100
    assert server.translate(q=[]) == (200, {"translatedText": []})


def test_html_keeps_its_markup_and_text_never_becomes_any(server):
    kept = '<script>a<b && "The dog"</script><code>The <b>cat</b></code>'
    kept += "<p translate=no>The <p>man</p></p><!-- The -->"
    _, answer = server.translate(
        q=f'<p title="The dog">The <B class=a>dog</B>\nsees a cat.</p>{kept}', format="html"
    )
    assert (
        answer["translatedText"] == f'<p title="The dog">Der <B class=a>Hund</B> sieht eine Katze.</p>{kept}'
    )
    text = server.translate(q="The dog sees &lt;img src=x&gt; [X12X].", format="html")[1]["translatedText"]
    assert "&lt;img src=x&gt;" in text and "[X12X]" in text and "<" not in text


@pytest.mark.parametrize(
    "source", ["a < b", "<a href='>'>x</a\n>", "<!DOCTYPE x><br>y<?p?>", "<i>x", "<b n0x=0>n0x", ""]
)
def test_a_page_that_is_not_translated_comes_back(source):
    assert Page(source).with_text(Page(source).text) == source.replace("a < b", "a &lt; b")


@pytest.mark.parametrize(
    ("parameters", "status"),
    [
        *(({"q": q}, 400) for q in (None, 7, [None])),
        *(({"q": ONE, name: "xx"}, 400) for name in ("source", "target", "format", "alternatives")),
        *(({"q": ONE, "api_key": key}, 403) for key in (None, "wrong", "ä")),
        ({"q": "a" * 1_000_001}, 413),
    ],
    ids=range(11),
)
def test_errors(server, parameters, status):
    answer = server.translate(**parameters)
    assert (answer[0], list(answer[1])) == (status, ["error"])


def test_malformed_and_half_sent_requests_leave_it_serving(server):
    for body in (b"{", b"\xff", b'{"q":' + b"[" * 100_000, b"[]"):
        assert server.ask("/translate", body, {"Content-Type": "application/json"})[0] == 400
    for start_of_it in (
        b"nonsense\r\n\r\n",
        b"POST /translate HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\n\r\nq=",
    ):
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            connection.sendall(start_of_it)
            assert server.translate(q=ONE)[0] == 200
    assert server.translate(q="\ud800 dog")[0] == 200


def test_cors_is_only_for_the_named_origin(server):
    for origin, allowed in (("https://a.example", "https://a.example"), ("https://b.example", None)):
        response = server.send("/health", None, {"Origin": origin}, "GET").getresponse()
        assert response.getheader("Access-Control-Allow-Origin") == allowed


def test_many_clients_and_threads_get_the_commands_answers(server, fast, sources):
    with ThreadPoolExecutor(8) as pool:
        served = list(pool.map(lambda line: server.translate(q=line)[1]["translatedText"], sources))
        direct = list(pool.map(lambda line: fast.translate([line] * 20)[-1], sources))
    assert served == direct == fast.translate(sources)


def test_sigterm_finishes_what_was_accepted_and_without_a_key_file_any_key_will_do(model, sources):
    own = Server("-m", model, "--languages", "en:de")
    long = own.send("/translate", json.dumps(PAIR | {"q": sources * 40}))
    assert own.translate(q=ONE) == (200, {"translatedText": EINS})
    own.process.send_signal(signal.SIGTERM)
    assert len(json.load(long.getresponse())["translatedText"]) == 40 * len(sources)
    assert own.process.communicate(timeout=60)[1] == b""


def test_a_model_needs_its_codes_and_a_port_must_be_free(cli, model, server):
    assert cli("serve", "-m", model).refused("--languages", code=2)
    assert cli("serve", "-m", model, "--languages", "en:de", "--port", server.port).refused("cannot listen")


def test_waiting_jobs_share_a_batch_the_queue_is_bounded_and_a_fault_is_its_own():
    batches, gate = [], threading.Event()

    def work(texts):
        gate.wait()
        batches.append(texts)
        return [str(1 // int(text)) for text in texts]

    async def run():
        batcher = Batcher(2)
        answers = [batcher.submit(work, [text]) for text in "120"]
        with pytest.raises(QueueFull):
            batcher.submit(work, ["3"])
        gate.set()
        return await asyncio.gather(*answers, return_exceptions=True)

    first, second, third = asyncio.run(run())
    assert (first, second, type(third)) == (["1"], ["0"], ZeroDivisionError) and batches[:2] == [
        ["1"],
        ["2", "0"],
    ]
