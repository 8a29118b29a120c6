"""A listener in front of the tests' broker that asks for TLS, a client certificate and SASL PLAIN.

python -m tests.support.secure_broker PORT BROKER_PORT CERTIFICATE KEY PASSWORD
"""

import asyncio
import ssl
import struct
import sys

from tests.support.broker import HOST, Relay, string

SASL_HANDSHAKE, API_VERSIONS, SASL_AUTHENTICATE = 17, 18, 36
AUTHENTICATION_FAILED = 58
USERNAME = "moodwire"


class Session(Relay):
    def __init__(self, port, upstream, password):
        super().__init__(port, upstream)
        self.credentials = f"\0{USERNAME}\0{password}".encode()
        self.is_signed_in = False

    async def long_poll(self, request, version, wait, ask):
        return await ask(request)  # the broker behind us already waits

    async def answer(self, request, ask):
        api, version = struct.unpack_from(">hh", request)
        correlation = request[4:8]
        if api == SASL_HANDSHAKE:
            return correlation + struct.pack(">hih5s", 0, 1, 5, b"PLAIN")
        if api == SASL_AUTHENTICATE:
            self.is_signed_in = request[string(request, 8)[1] + 4 :].endswith(self.credentials)
            code = 0 if self.is_signed_in else AUTHENTICATION_FAILED
            return correlation + struct.pack(">hhi", code, -1, 0) + (bytes(8) if version else b"")
        if api == API_VERSIONS:
            reply = await ask(request)
            count = struct.unpack_from(">i", reply, 6)[0]
            theirs, rest = reply[10 : 10 + 6 * count], reply[10 + 6 * count :]
            ours = struct.pack(">6h", SASL_HANDSHAKE, 1, 1, SASL_AUTHENTICATE, 0, 1)
            return reply[:6] + struct.pack(">i", count + 2) + theirs + ours + rest
        if not self.is_signed_in:
            raise ConnectionError
        return await super().answer(request, ask)


async def main(port, upstream, certificate, key, password):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate)
    tls.load_cert_chain(certificate, key)
    tls.verify_mode = ssl.CERT_REQUIRED
    server = await asyncio.start_server(
        lambda reader, writer: Session(port, upstream, password).serve(reader, writer), HOST, port, ssl=tls
    )
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]), int(sys.argv[2]), *sys.argv[3:]))
