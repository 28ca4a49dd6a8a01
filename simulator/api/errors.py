"""A refusal, in the shape that the API server gives it."""

from http import HTTPStatus

# The other reasons are HTTP's own phrases.
REASONS = {410: "Expired", 422: "Invalid", 500: "InternalError"}


class Refusal(Exception):
    def __init__(self, code: int, message: str, reason: str = "", *, cause: str = "") -> None:
        super().__init__(message)
        self.code = code
        reason = reason or REASONS.get(code, HTTPStatus(code).phrase.replace(" ", ""))
        details = {"causes": [{"message": cause}]} if cause else {}
        head = {"apiVersion": "v1", "kind": "Status", "metadata": {}, "status": "Failure"}
        self.status = head | {"message": message, "reason": reason, "details": details, "code": code}
