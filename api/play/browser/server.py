"""Serves a table on loopback. A request may name actions by their numbers, and nothing else."""

import contextlib
import json
import logging
import os
import secrets
import socket
import threading
import time
import webbrowser
from collections.abc import Iterator
from importlib.resources import files
from typing import Any, Final
from urllib.parse import urlsplit

from werkzeug import Request, Response, exceptions, serving

from meeplezoo.envs.kit.errors import check_whole, quoted
from meeplezoo.envs.rendering.names import printable
from meeplezoo.play import prompts
from meeplezoo.play.browser.table import StaleError, Table

MOST_BYTES: Final = 1024
_MOST_ACTIONS: Final = 16
_FILES: Final = {
    "": (__package__, "page.html"),
    **{name: (__package__, name) for name in ("page.css", "page.js", "board.js")},
    **{name: ("meeplezoo.envs.rendering", name) for name in ("common.css", "common.js")},
}
_KINDS: Final = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_POLICY: Final = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src data:; "
)


class Site:
    """The WSGI application. Every path begins with the token."""

    def __init__(self, table: Table) -> None:
        self._table, self.token = table, secrets.token_urlsafe(24)

    def __call__(self, environ: Any, start_response: Any) -> Any:
        request = Request(environ)
        request.max_content_length = MOST_BYTES
        try:
            response = self._answer(request, self._allowed(request))
        except exceptions.HTTPException as error:
            response = _json({"error": error.description}, error.code)
        except StaleError:
            response = _json(self._table.shown(), 409)
        except ValueError as error:
            response = _json({"error": str(error)}, 400)
        # The replay has a policy of its own, for its script.
        policy = _POLICY * (not request.path.endswith("/replay")) + "frame-ancestors 'none'"
        response.headers.update(
            {
                "Content-Security-Policy": policy,
                "Cache-Control": "no-store",
                "Referrer-Policy": "same-origin",
                "X-Content-Type-Options": "nosniff",
            }
        )
        return response(environ, start_response)

    def _allowed(self, request: Request) -> str:
        """The rest of the path. The port may be any, since SSH may forward it from another."""
        host = request.headers.get("Host", "")
        if urlsplit(f"//{host}").hostname not in ("127.0.0.1", "localhost"):
            raise exceptions.Forbidden("the host must be 127.0.0.1 or localhost")
        if request.origin != f"http://{host}" and (request.origin or request.method != "GET"):
            raise exceptions.Forbidden("the request is not from the game's own page")
        token, slash, rest = request.path[1:].partition("/")
        if not (slash and secrets.compare_digest(token.encode(), self.token.encode())):
            raise exceptions.Forbidden("open the whole address that meeplezoo printed")
        return rest

    def _answer(self, request: Request, path: str) -> Response:
        table = self._table
        if request.method == "POST":
            return _json(self._obey(path, request.get_json()) or table.shown())
        if request.method != "GET":
            raise exceptions.MethodNotAllowed
        if path in _FILES:
            package, name = _FILES[path]
            content = files(package).joinpath(name).read_bytes()
            return Response(content, mimetype=_KINDS[name.partition(".")[2]])
        if path == "state":
            return _json(table.shown(request.args.get("after", type=int)))
        if path == "rules":
            return _json(prompts.rules(table.match.game))
        if path == "replay" and (replay := table.replay):
            return Response(replay.page, mimetype="text/html")
        raise exceptions.NotFound

    def _obey(self, path: str, body: Any) -> Any:
        if not isinstance(body, dict):
            raise ValueError("the request must be a JSON object")
        table, position = self._table, check_whole("position", body.get("position"), 0)
        if path == "play":
            actions = body.get("actions")
            if not isinstance(actions, list) or not 1 <= len(actions) <= _MOST_ACTIONS:
                raise ValueError(f"actions must be a short list of numbers, not {quoted(actions)}")
            return table.play(position, [check_whole("an action", one, 0) for one in actions])
        if path == "play-on":
            return table.play_on(position, body.get("moves"))
        commands = {
            "undo": table.undo,
            "retry": table.retry,
            "new": table.new_game,
            "advice": table.advise,
            "analyse": table.analyse_game,
        }
        if path not in commands:
            raise exceptions.NotFound
        return commands[path](position)


def _json(value: object, status: int | None = 200) -> Response:
    return Response(json.dumps(value), status, mimetype="application/json")


@contextlib.contextmanager
def serving_table(table: Table, port: int) -> Iterator[str]:
    """Gives the page's address. With the port 0, the system chooses one."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # or it would print the token each time
    site = Site(table)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise OSError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from None
    with listener:
        server = serving.make_server("127.0.0.1", port, site, threaded=True, fd=listener.fileno())
        table.start()
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/{site.token}/"
        finally:
            server.shutdown()
            table.close()


def play_in_browser(table: Table, port: int) -> None:
    """Serve until Ctrl-C."""
    with serving_table(table, port) as address, contextlib.suppress(KeyboardInterrupt):
        print(f"Play at {address}\nThe game is saved at every move. Ctrl-C stops.", flush=True)
        if "SSH_CONNECTION" not in os.environ:  # where a browser would take over this terminal
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        while True:
            time.sleep(60)
    notice, command = table.file.notice, table.match.next_command(table.file.path, "--browser")
    print("\n" + f"{printable(notice)} Saved. {command}".lstrip())
