"""A unit writes 200 records as JSON, and reads them back."""

import json

from slices import serve_slices

RECORDS = [
    {"id": i, "text": "x" * (i % 900), "tags": list(range(i % 90))} for i in range(0, 1400, 7)
]

serve_slices(lambda: json.loads(json.dumps(RECORDS)))
