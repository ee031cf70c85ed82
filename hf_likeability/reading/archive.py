"""Zip archives of XML: the container of EPUB, DOCX and ODT."""

import io
import lzma
import posixpath
import unicodedata
import zipfile
import zlib
from contextlib import suppress
from urllib.parse import unquote

from lxml import etree

from hf_likeability.models.errors import InputError
from hf_likeability.reading.limits import MAX_FILE_BYTES, MAX_UNPACKED_BYTES, check_size
from hf_likeability.reading.markup import Element

_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    NotImplementedError,
    OSError,
    ValueError,
)
_ENCRYPTED_FLAG = 0x1
_UTF8_NAME_FLAG = 0x800


class Archive:
    """Reads members in memory. Only members that are read count towards the size limits.

    Args:
        data: The archive's contents.
    """

    def __init__(self, data: bytes) -> None:
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _ZIP_ERRORS as error:
            raise InputError("damaged or incomplete: it cannot be unpacked") from error
        names = {_decode_name(member): member for member in self._zip.infolist()}
        self._members = {_normalize_name(name): member for name, member in names.items()} | names
        self._markup_bytes = self._image_bytes = 0

    def __contains__(self, name: str) -> bool:
        return _normalize_name(name) in self._members

    def get_size(self, name: str) -> int:
        """Look up a member's size, without unpacking it.

        Args:
            name: The member's path in the archive.

        Returns:
            Its unpacked size in bytes.
        """
        return self._get_member(name).file_size

    def read_markup(self, name: str) -> bytes:
        """Unpack a text member, counting it toward the markup limit.

        Args:
            name: The member's path in the archive.

        Returns:
            Its contents.
        """
        self._markup_bytes += self.get_size(name)
        check_unpacked_size(self._markup_bytes)
        return self._read_member(name)

    def read_image(self, name: str) -> bytes:
        """Unpack an image, counting it toward the image limit.

        Args:
            name: The member's path in the archive.

        Returns:
            Its contents, or no bytes if it is missing.
        """
        if name not in self:
            return b""
        self._image_bytes += self.get_size(name)
        check_size(self._image_bytes, 2 * MAX_FILE_BYTES, "unpacked images")
        return self._read_member(name)

    def read_xml(self, name: str) -> Element:
        """Parse a member without expanding entities.

        Args:
            name: The member's path in the archive.

        Returns:
            Its root element.

        Raises:
            InputError: If it is not valid XML, or declares entities.
        """
        parser = etree.XMLParser(
            resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
        )
        try:
            root = etree.fromstring(self.read_markup(name).lstrip(), parser)
        except etree.XMLSyntaxError as error:
            raise InputError(f"damaged: its part {name!r} is not valid XML") from error
        declarations = root.getroottree().docinfo.internalDTD
        if declarations is not None and declarations.entities():
            raise InputError(f"its part {name!r} declares XML entities, which are not read")
        return root

    def read_optional_xml(self, name: str) -> Element:
        """As `read_xml`, for a member that may be missing.

        Args:
            name: The member's path in the archive.

        Returns:
            Its root element, or an empty element.
        """
        return self.read_xml(name) if name in self else etree.Element("missing")

    def _get_member(self, name: str) -> zipfile.ZipInfo:
        if name not in self:
            raise InputError(f"damaged or misnamed: its part {name!r} is missing")
        return self._members.get(name) or self._members[_normalize_name(name)]

    def _read_member(self, name: str) -> bytes:
        member = self._get_member(name)
        if member.flag_bits & _ENCRYPTED_FLAG:
            raise InputError("protected by a password; save a copy without one")
        try:
            with self._zip.open(member) as stream:
                # The length bounds memory use if a member understates its size.
                return stream.read(member.file_size + 1)
        except _ZIP_ERRORS as error:
            raise InputError(f"damaged: its part {name!r} cannot be unpacked") from error


def check_unpacked_size(size: int) -> None:
    """Enforce `MAX_UNPACKED_BYTES`.

    Args:
        size: The bytes of markup unpacked from one file.

    Raises:
        InputError: If `size` exceeds the limit.
    """
    check_size(size, MAX_UNPACKED_BYTES, "unpacked text and markup")


def resolve_reference(base_name: str, reference: str) -> str:
    """Resolve a link between the members of an archive.

    Args:
        base_name: The member that contains the link.
        reference: A relative URL, with or without a fragment.

    Returns:
        The name of the target member.
    """
    path = posixpath.join(posixpath.dirname(base_name), unquote(reference.partition("#")[0]))
    return posixpath.normpath(path).lstrip("/")


def _decode_name(member: zipfile.ZipInfo) -> str:
    """EPUB requires UTF-8 names, but many zip tools do not set the flag that declares them."""
    if not member.flag_bits & _UTF8_NAME_FLAG:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _normalize_name(name: str) -> str:
    """Windows and macOS tools change case, separators, escaping and Unicode normalization."""
    return unicodedata.normalize("NFC", unquote(name).replace("\\", "/").casefold())
