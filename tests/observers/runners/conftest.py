from support.sealed_project import project  # noqa: F401
