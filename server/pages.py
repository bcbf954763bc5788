"""The service's own pages. Their origin also serves the report, so they load nothing."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from html import escape
from itertools import groupby
from typing import Any

import orjson
from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse

from ..errors import Reason

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
_STYLE = """:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 52rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #8886 } h3 { margin: 1.75rem 0 0; font-size: 1rem }
p, ul { margin: .4rem 0 } pre { margin: .4rem 0; padding: .6rem; background: #8882; white-space: pre-wrap }"""
_HOME = """<p>An append-only, tamper-evident log of AI agent runs, and the verdicts that follow from it.</p>
<ul><li><a href="report">The report</a>. If you are asked for a password, give a token with the
<code>read</code> scope, and any user name.</li>
<li><a href="docs">The routes</a>, also as <a href="openapi.json">OpenAPI</a></li>
<li><a href="v1/health">Health</a></li></ul>"""
_ASK_AGAIN = """<p>The report needs a token with the <code>read</code> scope, for all runs. Give it as the
password, with any user name.</p>"""


# A link cannot keep the part of the address after the #, which names the open run. Only this script may run.
_RELOAD = "document.links[0].onclick = () => (location.reload(), false)"


def home() -> HTMLResponse:
    return _page("evidence-ledger", _HOME)


def failure(reasons: Iterable[Reason], status: int, headers: Mapping[str, str]) -> HTMLResponse:
    """Why a browser is not shown the report."""
    told = "".join(_prose(reason.message[:1].upper() + reason.message[1:]) for reason in reasons)
    advice = _ASK_AGAIN if status == 401 else ""
    body = f'{advice}{told}<p><a href="">Try again</a></p><script>{_RELOAD}</script>'
    page = _page("The report cannot be shown", body, status, headers)
    digest = b64encode(sha256(_RELOAD.encode()).digest()).decode()
    page.headers["Content-Security-Policy"] += f"; script-src 'sha256-{digest}'"
    return page


def to_report(request: Request) -> RedirectResponse:
    """From `/report/`. The address is relative, so that it holds behind a proxy."""
    return RedirectResponse(f"../report?{request.url.query}".removesuffix("?"))


def reference(description: Mapping[str, Any]) -> HTMLResponse:
    """An OpenAPI description, for people."""
    operations = [
        (operation["tags"][0], method.upper(), path, operation)
        for path, methods in description["paths"].items()
        for method, operation in methods.items()
    ]
    order = list(dict.fromkeys(section for section, *_ in operations))
    operations.sort(key=lambda one: order.index(one[0]))
    parts = [
        _prose(description["info"]["description"]),
        '<p><a href="openapi.json">openapi.json</a> has the schema of every event and answer.</p>',
    ]
    for section, members in groupby(operations, lambda one: one[0]):
        parts.append(f"<h2>{escape(section)}</h2>")
        for _, method, path, operation in members:
            parts += [f"<h3><code>{method} {escape(path)}</code></h3>", *_operation(operation)]
    errors = description["components"]["responses"].items()
    parts += ["<h2>Errors</h2>", _list((status, error["description"]) for status, error in errors)]
    return _page("The routes of evidence-ledger", "\n".join(parts))


def _operation(operation: Mapping[str, Any]) -> Iterator[str]:
    yield _prose(operation.get("description", ""))
    if "security" in operation:
        yield _prose(operation["responses"]["200"]["description"])
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
    named = [(one["name"], _about(one)) for one in operation.get("parameters", ())]
    yield _list([*named, *((name, "in the body") for name in body.get("schema", {}).get("properties", ()))])
    if "example" in body:
        yield f"<pre>{escape(orjson.dumps(body['example']).decode())}</pre>"


def _about(parameter: Mapping[str, Any]) -> str:
    schema = parameter.get("schema", {"type": "object"})
    schema = schema.get("anyOf", [schema])[0]
    kind = " or ".join(map(str, schema.get("enum", ()))) or schema.get("type", "value")
    return f"{kind}, in the {parameter['in']}. {parameter['description']}"


def _list(items: Iterable[tuple[str, str]]) -> str:
    lines = "".join(f"<li><code>{escape(name)}</code>: {_inline(text)}</li>" for name, text in items)
    return f"<ul>{lines}</ul>" if lines else ""


def _prose(text: str) -> str:
    return "".join(f"<p>{_inline(paragraph)}</p>" for paragraph in text.split("\n\n") if paragraph)


def _inline(text: str) -> str:
    """What stands between backticks is code."""
    return "".join(
        f"<code>{part}</code>" if n % 2 else part for n, part in enumerate(escape(text).split("`"))
    )


def _page(title: str, body: str, status: int = 200, headers: Mapping[str, str] | None = None) -> HTMLResponse:
    html = f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
<style>{_STYLE}</style><h1>{title}</h1>\n{body}</html>"""
    return HTMLResponse(html, status, {**(headers or {}), "Content-Security-Policy": _POLICY})
