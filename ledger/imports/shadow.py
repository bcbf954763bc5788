from .source import Found, Source


def recognise(source: Source) -> Found | None:
    return None
