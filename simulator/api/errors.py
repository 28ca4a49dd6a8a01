"""A refusal, in the shape that the API server gives it."""

from simulator.world.parts import Object

REASONS = {
    400: "BadRequest",
    401: "Unauthorized",
    403: "Forbidden",
    404: "NotFound",
    405: "MethodNotAllowed",
    409: "Conflict",
    410: "Expired",
    415: "UnsupportedMediaType",
    422: "Invalid",
}


class Refusal(Exception):
    def __init__(self, code: int, message: str, reason: str = "", *, cause: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.details = {"causes": [{"message": cause}]} if cause else {}
        self.reason = reason or REASONS.get(code, "InternalError")

    def status(self) -> Object:
        head = {"apiVersion": "v1", "kind": "Status", "metadata": {}, "status": "Failure"}
        return head | {
            "message": str(self),
            "reason": self.reason,
            "details": self.details,
            "code": self.code,
        }
