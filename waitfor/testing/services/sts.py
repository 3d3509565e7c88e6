"""STS: assuming a role."""

from datetime import UTC, datetime, timedelta

from waitfor.testing.messages import Request
from waitfor.testing.services.service import Service, operation


class Sts(Service):
    role_seconds = 3600.0
    _granted = 0

    @operation("AssumeRole")
    def assume_role(self, request: Request) -> str:
        self._granted += 1
        expiry = datetime.now(UTC) + timedelta(seconds=self.role_seconds)
        return (
            "<AssumeRoleResponse><AssumeRoleResult><Credentials>"
            f"<AccessKeyId>ASIAROLE{self._granted}</AccessKeyId><SecretAccessKey>role-SECRET-key</SecretAccessKey>"
            f"<SessionToken>role-SECRET-token</SessionToken><Expiration>{expiry.isoformat()}</Expiration>"
            "</Credentials></AssumeRoleResult></AssumeRoleResponse>"
        )
