"""Software that we didn't write, started on free loopback ports: nginx, httpbin and tinyproxy."""
import contextlib
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from harness import daemon, free_port


def program(name: str) -> str:
    return shutil.which(name) or f"/usr/sbin/{name}"


def make_certificates(folder: Path) -> None:
    """A CA, with certificates for this machine, for another name and for a client; and a stranger's own."""
    def issue(name: str, *more: str) -> None:
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                        "-days", "2", "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem", *more],
                       cwd=folder, check=True, capture_output=True)

    by_ca = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    here = ["-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"]
    issue("ca")
    issue("server", *by_ca, *here)
    issue("other", *by_ca, "-addext", "subjectAltName=DNS:other.example")
    issue("client", *by_ca)
    issue("stranger", *here)


@contextlib.contextmanager
def run_nginx(folder: Path, http: str, port: int, launcher: tuple[str, ...] = ()) -> Iterator[None]:
    """`http` is the inside of the configuration's http block, and `port` one that it listens on."""
    temporary = "".join(f"{kind}_temp_path temp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(f"""
        load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;
        daemon off; master_process off; pid nginx.pid; worker_rlimit_nofile 8192;
        events {{ worker_connections 4096; }}
        http {{ {temporary} root {folder}; client_max_body_size 0; access_log off; {http} }}""")
    with daemon([*launcher, program("nginx"), "-p", str(folder), "-c", "nginx.conf", "-e", "error.log"], port):
        yield


@dataclass
class Nginx:
    folder: Path
    ports: dict[str, int]

    def url(self, server: str, path: str = "/", host: str = "127.0.0.1") -> str:
        return f"{'http' if server == 'plain' else 'https'}://{host}:{self.ports[server]}{path}"

    def tls(self, client: bool = False) -> dict:
        files = {"CaFile": "ca.pem", **({"CertFile": "client.pem", "KeyFile": "client.key"} if client else {})}
        return {key: str(self.folder / name) for key, name in files.items()}


@contextlib.contextmanager
def nginx_in(folder: Path) -> Iterator[Nginx]:
    make_certificates(folder)
    ports = {name: free_port() for name in ("plain", "tls", "mutual", "other", "stranger", "old")}
    places = f"""
        default_type text/plain; client_body_buffer_size 1m;
        location /echo {{ echo_read_request_body; echo_request_body; }}
        location /gzip/ {{ alias {folder}/; gzip on; gzip_types *; gzip_min_length 1; }}
        location /packed/ {{ alias {folder}/; add_header Content-Encoding gzip; }}
        location /chunked {{ echo_duplicate $arg_n 0123456789abcdef; }}
        location /unsized/ {{ alias {folder}/; ssi on; ssi_types *; }}
        location /tls {{ keepalive_requests 2;
            return 200 "$ssl_server_name|$ssl_session_reused|$ssl_client_s_dn|$ssl_curve|$connection_requests"; }}
        location /down {{ return 302 http://127.0.0.1:{ports["plain"]}/echo; }}
        location /mutual {{ return 302 https://127.0.0.1:{ports["mutual"]}/tls; }}
        location /drop {{ return 444; }}"""

    def secure(name: str, certificate: str, more: str = "ssl_protocols TLSv1.2 TLSv1.3;") -> str:
        return f"""server {{ listen 127.0.0.1:{ports[name]} ssl; ssl_certificate {certificate}.pem;
                             ssl_certificate_key {certificate}.key; {more} {places} }}"""

    servers = [f"server {{ listen 127.0.0.1:{ports['plain']}; {places} }}",
               secure("tls", "server"), secure("other", "other"), secure("stranger", "stranger"),
               secure("mutual", "server", "ssl_client_certificate ca.pem; ssl_verify_client on;"),
               secure("old", "server", "ssl_protocols TLSv1 TLSv1.1; ssl_ciphers DEFAULT@SECLEVEL=0;")]
    with run_nginx(folder, "\n".join(servers), ports["plain"]):
        yield Nginx(folder, ports)


@contextlib.contextmanager
def run_httpbin() -> Iterator[str]:
    port = free_port()
    script = f"import httpbin, logging; logging.disable(); httpbin.app.run('127.0.0.1', {port})"
    with daemon([sys.executable, "-c", script], port):
        yield f"http://127.0.0.1:{port}"


@contextlib.contextmanager
def run_tinyproxy(folder: Path, user: str, password: str) -> Iterator[int]:
    port = free_port()
    (folder / "proxy.conf").write_text(
        f'Port {port}\nListen 127.0.0.1\nBasicAuth {user} {password}\nLogFile "{folder}/proxy.log"\n')
    with daemon([program("tinyproxy"), "-d", "-c", str(folder / "proxy.conf")], port):
        yield port
