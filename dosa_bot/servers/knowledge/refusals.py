"""Why a document cannot be read, saved or imported."""

from dosa_bot.errors import DosaError


class BadFile(DosaError):
    """The cause lies in the file's content or kind."""


class NotUtf8(BadFile):
    ko = "{file}: UTF-8 텍스트가 아닙니다 ({line}행). 편집기에서 UTF-8로 다시 저장해 주세요."
    en = "{file} is not UTF-8 text (line {line}). Save it again as UTF-8."


class HasNul(NotUtf8):
    ko = "{file}: {line}행에 NUL 문자가 있어 UTF-8 텍스트가 아닙니다. 지우거나 UTF-8로 저장해 주세요."
    en = "{file} is not UTF-8 text: line {line} holds a NUL. Remove it, or if this is UTF-16, save as UTF-8."


class TooLarge(BadFile):
    ko = "{file}: 한도({limit})를 넘습니다. 여러 파일로 나눠 주세요."
    en = "{file} is past the limit of {limit}. Split it."


class Empty(BadFile):
    ko = "{file}: 내용이 없습니다."
    en = "{file} is empty."


class UnknownKind(BadFile):
    ko = (
        "{file}: 읽을 수 없는 종류입니다. Markdown(.md), 텍스트(.txt), PDF, PageIndex JSON으로 저장해 주세요."
    )
    en = (
        "{file} is not a kind that Dosa reads. Save it as Markdown (.md), text (.txt), PDF or PageIndex JSON."
    )


class NotJson(BadFile):
    ko = "{file}: 올바른 JSON이 아닙니다 ({problem})."
    en = "{file} is not valid JSON ({problem})."


class NotPageIndex(BadFile):
    ko = "{file}: PageIndex 트리가 아닙니다 ({problem})."
    en = "{file} is not a PageIndex tree ({problem})."


class LockedPdf(BadFile):
    ko = "{file}: 암호로 잠긴 PDF입니다. 암호를 푼 사본을 가져와 주세요."
    en = "{file} is locked with a password. Import a copy without one."


class ScannedPdf(BadFile):
    ko = "{file}: 텍스트가 없습니다. 스캔한 PDF라면 먼저 OCR을 돌려 주세요 (예: ocrmypdf)."
    en = "{file} has no text. If it was scanned, run OCR on it first (ocrmypdf, for one)."


class DamagedPdf(BadFile):
    ko = "{file}: PDF가 아니거나 손상되었습니다."
    en = "{file} is damaged, or not a PDF."


class WrongPdf(BadFile):
    ko = "{file}: {pages}쪽짜리인데 트리는 {wanted}쪽을 가리킵니다. 트리를 만들 때 쓴 PDF를 지정해 주세요."
    en = "{file} has {pages} pages, but the tree points to page {wanted}. Give the PDF that it was made from."


class Unreadable(BadFile):
    ko = "{file}: 읽지 못했습니다 ({why})."
    en = "{file} cannot be read ({why})."


class BadName(DosaError):
    ko = (
        "'{name}'은(는) 문서 이름으로 쓸 수 없습니다. '서버/이름' 꼴로, 이름은 60자 이내로 쓰고 "
        '. 이나 _ 로 시작하거나 / \\ : * ? " < > | 를 넣지 마세요.'
    )
    en = (
        "'{name}' cannot be a document's name. Write SERVER/name, with a name of at most 60 characters "
        'that does not start with . or _ and has none of / \\ : * ? " < > |.'
    )


class UnknownDocument(DosaError):
    ko = "'{name}' 문서는 없습니다.{hint}"
    en = "There is no document called '{name}'.{hint}"


class UnknownRevision(DosaError):
    ko = "{name}의 이력에 그 버전이 없습니다."
    en = "The history of {name} has no such version."


class AlreadyThere(DosaError):
    ko = "{name} 문서가 이미 있습니다. 덮어쓰거나(--replace) 파일 이름을 바꿔 주세요."
    en = "{name} already exists. Replace it (--replace), or rename the file."


class NotANote(DosaError):
    ko = "{name}은(는) 가져온 트리라서 고칠 수 없습니다. 원본을 다시 가져와 주세요."
    en = "{name} is an imported tree, which cannot be edited. Import its source again."


class StaleSave(DosaError):
    """`diff` leads from the stored text to the draft. A save based on `version` overwrites the former."""

    ko = "{name}: 편집하는 동안 다른 사람이 바꿨습니다. 저장하지 않았으니 차이를 확인하고 다시 저장해 주세요."
    en = "{name} was changed by someone else meanwhile. Nothing was saved: compare the two and save again."

    def __init__(self, name: str, version: str | None, text: str, diff: str) -> None:
        super().__init__(name=name)
        self.version, self.text, self.diff = version, text, diff


class NotSaved(DosaError):
    ko = "저장하지 못했습니다: {why}"
    en = "Nothing was saved: {why}"


class GitFailed(DosaError):
    ko = "노트 폴더에서 git 작업이 실패했습니다: {why}"
    en = "git failed in the notes folder: {why}"
