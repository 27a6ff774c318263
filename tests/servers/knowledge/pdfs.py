"""Writes small PDFs."""


def make_pdf(pages, bookmarks=(), locked=False):
    """`pages` are ASCII texts; a page of None is only a drawing. A bookmark is (title, page, children)."""
    objects = {3: "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"}

    def add(body=None):
        number = max(objects) + 1
        objects[number] = body
        return number

    page_ids = []
    for text in pages:
        lines = " ".join(f"({line}) Tj T*" for line in (text or "").split("\n"))
        stream = f"BT /F1 10 Tf 13 TL 40 800 Td {lines} ET" if text else "0.5 g 40 40 500 700 re f"
        content = add(f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream")
        resources = "/MediaBox [0 0 595 842] /Resources << /Font << /F1 3 0 R >> >>"
        page_ids.append(add(f"<< /Type /Page /Parent 2 0 R {resources} /Contents {content} 0 R >>"))

    def outline(marks, parent):
        ids = [add() for _ in marks]
        for index, (title, page, children) in enumerate(marks):
            following = f"/Next {ids[index + 1]} 0 R" if index + 1 < len(ids) else ""
            target = f"/Dest [{page_ids[page - 1]} 0 R /Fit]"
            below = outline(children, ids[index])
            objects[ids[index]] = (
                f"<< /Title <FEFF{title.encode('utf-16-be').hex()}> /Parent {parent} 0 R {target} {following} {below} >>"
            )
        return f"/First {ids[0]} 0 R /Last {ids[-1]} 0 R" if ids else ""

    root = add()
    objects[root] = f"<< /Type /Outlines {outline(bookmarks, root)} >>"
    objects[1] = f"<< /Type /Catalog /Pages 2 0 R /Outlines {root} 0 R >>"
    objects[2] = (
        f"<< /Type /Pages /Count {len(pages)} /Kids [{' '.join(f'{each} 0 R' for each in page_ids)}] >>"
    )
    lock = ""
    if locked:
        key = add(f"<< /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>")
        lock = f"/Encrypt {key} 0 R /ID [<{'01' * 16}> <{'01' * 16}>]"

    body, offsets = "%PDF-1.4\n", []
    for number in sorted(objects):
        offsets.append(len(body))
        body += f"{number} 0 obj\n{objects[number]}\nendobj\n"
    table = "".join(f"{offset:010} 00000 n \n" for offset in offsets)
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R {lock} >>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n0000000000 65535 f \n{table}{trailer}".encode()
