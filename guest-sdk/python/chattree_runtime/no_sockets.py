"""Makes sockets raise `OSError`, and gives libraries an `ssl` module to import. The host does TLS."""

import enum
import socket
import sys
from types import ModuleType
from typing import NoReturn

_LOOKUPS = ("getaddrinfo", "gethostbyaddr", "gethostbyname", "gethostbyname_ex", "getnameinfo")


def _refuse(*_: object, **__: object) -> NoReturn:
    raise OSError("a plugin has no sockets; use urllib, requests, httpx or chattree_sdk.websocket")


class SSLContext:
    """Takes any setting, and ignores it: the host always checks certificates, against its own list."""

    options = verify_flags = verify_mode = 0
    post_handshake_auth = None
    load_cert_chain = wrap_bio = wrap_socket = _refuse

    def __init__(self, *_: object, **__: object) -> None:
        pass

    load_default_certs = load_verify_locations = set_alpn_protocols = set_ciphers = __init__


def _ssl() -> ModuleType:
    ssl = ModuleType("ssl")
    error = type("SSLError", (OSError,), {})
    kinds = (
        "CertificateError",
        "SSLCertVerificationError",
        "SSLEOFError",
        "SSLWantReadError",
        "SSLWantWriteError",
    )
    vars(ssl).update(
        {name: type(name, (error,), {}) for name in kinds},
        **{
            name: type(name, (), {})
            for name in ("MemoryBIO", "SSLObject", "SSLSession", "SSLSocket")
        },
        **dict.fromkeys(
            (
                "create_default_context",
                "_create_default_https_context",
                "_create_unverified_context",
            ),
            SSLContext,
        ),
        SSLContext=SSLContext,
        SSLError=error,
        Purpose=enum.Enum("Purpose", "SERVER_AUTH CLIENT_AUTH"),
        TLSVersion=enum.IntEnum("TLSVersion", "TLSv1_2 TLSv1_3"),
        CERT_NONE=0,
        CERT_OPTIONAL=1,
        CERT_REQUIRED=2,
        PROTOCOL_TLS_CLIENT=16,
        # urllib3 warns of any other library.
        OPENSSL_VERSION="OpenSSL is not here, and not needed",
        OPENSSL_VERSION_INFO=(3, 0, 0, 0, 0),
    )
    return ssl


def install() -> None:
    socket.socket.__init__ = _refuse  # type: ignore[method-assign]
    for name in _LOOKUPS:
        setattr(socket, name, _refuse)
    sys.modules["ssl"] = _ssl()
