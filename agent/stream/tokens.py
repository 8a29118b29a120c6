"""Tokens for SASL OAUTHBEARER. A failure is an OSError, which clients take as a connection that failed."""

import asyncio
import ipaddress
import ssl
import time
from collections.abc import Mapping
from pathlib import Path

import httpx
import msgspec
from aiokafka.abc import AbstractTokenProvider

from agent.errors import UserError

_LONGEST_REUSE = 300  # seconds; so a token that was revoked does not lock us out until it expires


class _Grant(msgspec.Struct):
    access_token: str
    expires_in: float = 60


class ClientCredentials(AbstractTokenProvider):  # type: ignore[misc]
    """OAuth 2's client credentials grant (RFC 6749, 4.4), asked for as Kafka's own client does."""

    def __init__(
        self,
        url: str,
        client: tuple[str, str],
        scope: str | None,
        extensions: Mapping[str, str],
        ca_file: Path | None,
    ) -> None:
        try:
            self._url = httpx.URL(url)
        except httpx.InvalidURL:
            self._url = httpx.URL()
        self._is_local = _is_loopback(self._url.host)
        if not self._url.host or self._url.scheme not in ("https", "http" if self._is_local else "https"):
            raise UserError("--kafka-oauth-url must begin with https://, since the secret is sent to it")
        self._client, self._extensions, self._ca_file = client, dict(extensions), ca_file
        self._form = {"grant_type": "client_credentials", **({"scope": scope} if scope else {})}
        self._token, self._reuse_until = "", 0.0

    async def token(self) -> str:
        if (now := time.time()) >= self._reuse_until:
            grant = await self._ask()
            self._token, self._reuse_until = (
                grant.access_token,
                now + min(grant.expires_in / 2, _LONGEST_REUSE),
            )
        return self._token

    def extensions(self) -> dict[str, str]:
        return self._extensions

    async def _ask(self) -> _Grant:
        trust = ssl.create_default_context()
        if self._ca_file:
            trust.load_verify_locations(self._ca_file)
        try:
            async with httpx.AsyncClient(verify=trust, trust_env=not self._is_local) as http:
                response = await http.post(self._url, data=self._form, auth=self._client)
            if response.is_success:
                return msgspec.json.decode(response.content, type=_Grant, strict=False)
            cause = f"it answers {response.status_code} {response.reason_phrase}"
        except httpx.HTTPError as error:
            cause = str(error) or "it does not answer"
        except (msgspec.DecodeError, UnicodeDecodeError):
            cause = "its answer holds no access_token"
        raise ConnectionError(f"no token from {self._url.host}: {cause}")


class AmazonIam(AbstractTokenProvider):  # type: ignore[misc]
    """Amazon MSK's IAM. Amazon's signer finds the credentials, where any AWS client would."""

    def __init__(self, region: str) -> None:
        try:
            from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
        except ImportError:
            raise UserError("AWS_MSK_IAM needs Amazon's signer: pip install 'moodwire[msk]'") from None
        self._sign, self._region = MSKAuthTokenProvider.generate_auth_token, region

    async def token(self) -> str:
        try:
            token, _expiry = await asyncio.to_thread(self._sign, self._region)
        except Exception as error:  # botocore's have no common base with those of missing credentials
            raise ConnectionError(
                f"no token from Amazon's signer; are AWS credentials set? ({error})"
            ) from None
        return str(token)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
