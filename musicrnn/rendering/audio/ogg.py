"""The pages of an Ogg file (RFC 3533)."""

from __future__ import annotations

import zlib
from pathlib import Path

_HEADER_BYTES = 27  # the last of which counts the segments
_SERIAL, _CHECKSUM = slice(14, 18), slice(22, 26)
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def renumber(path: Path, serial: int) -> None:
    """Give every page a serial number and a new checksum.

    libsndfile draws the number at random, so that the same sound would never give the same bytes.
    """
    with path.open("rb+") as file:
        while header := file.read(_HEADER_BYTES):
            sizes = file.read(header[-1])
            page = bytearray(header + sizes + file.read(sum(sizes)))
            page[_SERIAL], page[_CHECKSUM] = serial.to_bytes(4, "little"), bytes(4)
            page[_CHECKSUM] = _checksum(page)
            file.seek(file.tell() - len(page))
            file.write(page)


def _checksum(page: bytearray) -> bytes:
    """Ogg's CRC is zlib's with the bits in the other order, and no inversion before or after."""
    mirrored = zlib.crc32(page.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return mirrored.to_bytes(4, "big").translate(_MIRRORED)
