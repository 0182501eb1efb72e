"""A page's own network. Every host is loopback, every port a free one, and only the page's servers can be reached.

This holds for Python's sockets. List a block that has other ones, as grpcio does, among those that are not run.
"""

import errno
import socket


def confine(ports):
    """For the rest of this process. The folder `ports` says, for each port that was asked for, which was given."""
    bind, connect = socket.socket.bind, socket.socket.connect

    def bound(self, address):
        if self.family == socket.AF_UNIX:
            return bind(self, address)
        bind(self, ("127.0.0.1", 0))
        given = self.getsockname()[1]
        for port in {address[1], given} - {0}:
            (ports / str(port)).write_text(str(given))
        return None

    def connected(self, address):
        if self.family == socket.AF_UNIX:
            return connect(self, address)
        if not (note := ports / str(address[1])).exists():
            raise ConnectionRefusedError(errno.ECONNREFUSED, f"this page started nothing on port {address[1]}")
        return connect(self, ("127.0.0.1", int(note.read_text())))

    def looked_up(host, port, *_, **__):
        return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", ("127.0.0.1", int(port or 0)))]

    socket.socket.bind, socket.socket.connect, socket.getaddrinfo = bound, connected, looked_up
