"""The documents that `site` compresses into its page."""

import base64
import gzip
import re


def unpacked(html):
    packs = re.findall(r'id="pack-\d+">([^<]*)', html)
    return "".join(gzip.decompress(base64.b64decode(pack)).decode() for pack in packs)
