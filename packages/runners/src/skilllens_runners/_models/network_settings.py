"""The proxy and certificate variables, with an error that names the one at fault."""

import os
import ssl

import httpx2

from skilllens_schema import UserError

_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")


def tls_context() -> ssl.SSLContext:
    """Raises `UserError` if a variable names a file that cannot serve."""
    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        logs_keys = error.filename and error.filename == os.environ.get("SSLKEYLOGFILE")
        name = "SSLKEYLOGFILE" if logs_keys else "SSL_CERT_FILE"
        reason = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise UserError(
            f"{name} names {os.environ.get(name)!r}, which cannot be used: {reason}; correct or unset it"
        ) from error


def why_proxy_fails(tls: ssl.SSLContext) -> str:
    """Which proxy variable kept a client from being built. Its value may hold a password, so it stays out."""
    for name, url in os.environ.items():
        if url and name.lower() in _PROXY_VARIABLES:
            try:
                httpx2.AsyncHTTPTransport(verify=tls, proxy=url if "://" in url else f"http://{url}")
            except ImportError:
                return f"{name} names a SOCKS proxy, which needs the package socksio; install it, or unset {name}"
            except (ValueError, httpx2.InvalidURL):
                return f"{name} is not a URL like http://HOST:PORT or socks5://HOST:PORT; correct or unset it"
    return "the system's proxy settings cannot be used; set HTTPS_PROXY, or NO_PROXY='*'"
