"""Seeded stand-ins for text that no public data set has: a web API's logs, and leaking ones."""

import base64
import json
import random
import string
import uuid
from typing import Any

_PATHS = ["/v1/orders", "/v1/users/me", "/auth/login", "/oauth/token", "/v1/search", "/healthz"]
_AGENTS = ["Mozilla/5.0 (X11; Linux x86_64) Chrome/124.0.0.0 Safari/537.36", "curl/8.5.0"]
_MESSAGES = ["request completed", "cache miss", "token refreshed", "user authenticated", "retrying"]
_LEAKS = [
    "connecting to postgres://shop:{password}@db.example:5432/shop",
    "login failed user=ana password={password} from 192.0.2.7",
    "upstream request headers Authorization: Bearer {token}",
    'payload {{"user": "ana", "api_key": "{token}", "retries": 3}}',
    "GET /v1/export?format=csv&access_token={token} HTTP/1.1 200",
    "push rejected for ghp_{token} on origin",
    "starting with DB_PASSWORD={password} DB_PORT=5432",
    "config loaded: {{'host': 'db.example', 'password': '{password}'}}",
    "Cookie: sessionid={token}; theme=dark",
    "client_secret: {hex}",
]


def _token(chance: random.Random, length: int) -> str:
    return "".join(chance.choices(string.ascii_letters + string.digits, k=length))


def _moment(chance: random.Random) -> str:
    return f"2027-01-04T10:{chance.randrange(60):02}:{chance.randrange(60):02}Z"


def json_lines(count: int) -> list[str]:
    """Access logs with URLs, addresses and names that only sound secret. One in 20 has a secret."""
    chance, lines = random.Random(1), []
    for number in range(count):
        path = chance.choice(_PATHS)
        record: dict[str, Any] = {
            "time": _moment(chance),
            "level": "info",
            "msg": chance.choice(_MESSAGES),
            "request_id": str(uuid.UUID(bytes=chance.randbytes(16))),
            "url": f"https://api.shop.example{path}?page={number % 9}&q=red%20shoes",
            "status": chance.choice([200, 200, 201, 401]),
            "user": {"id": number, "email": f"user{number}@mail.example", "auth_method": "oauth2"},
            "headers": {"user-agent": chance.choice(_AGENTS), "accept": "application/json"},
            "cache_key": f"orders:{number}",
            "duration_ms": round(chance.random() * 90, 1),
        }
        if number % 20 == 0:
            record["headers"]["authorization"] = f"Bearer {_token(chance, 40)}"
        lines.append(json.dumps(record))
    return lines


def leaking_lines(count: int) -> list[str]:
    chance = random.Random(2)
    return [
        f"{_moment(chance)} INFO worker-{number % 4} "
        + chance.choice(_LEAKS).format(
            password=f"{_token(chance, 6)}{chance.choice('7!_-')}{_token(chance, 7)}",
            token=_token(chance, 36),
            hex=chance.randbytes(20).hex(),
        )
        for number in range(count)
    ]


def api_responses(count: int) -> list[dict[str, Any]]:
    """Pages of a code host's issues, each page with a cursor and one in five with a token."""
    chance = random.Random(3)

    def user(number: int) -> dict[str, Any]:
        return {
            "login": f"user{number}",
            "id": number,
            "node_id": base64.b64encode(chance.randbytes(12)).decode(),
            "url": f"https://api.code.example/users/user{number}",
            "email": f"user{number}@mail.example",
            "site_admin": False,
        }

    def issue(number: int) -> dict[str, Any]:
        return {
            "id": number,
            "title": chance.choice(["Fix the password reset form", "Slow search", "Add a flag"]),
            "author": user(number),
            "assignees": [user(number + 1)],
            "labels": chance.sample(["bug", "auth", "docs", "good first issue"], 2),
            "created_at": _moment(chance),
            "closed_at": None,
            "body": "Steps:\n1. Open the page\n2. Sign in\n\nIt takes 20 s, or fails. " * 2,
        }

    return [
        {
            "total_count": 5,
            "next_page_token": _token(chance, 24),
            "items": [issue(page * 5 + number) for number in range(5)],
            **({"access_token": _token(chance, 40)} if page % 5 == 0 else {}),
        }
        for page in range(count)
    ]
