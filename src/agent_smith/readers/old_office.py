"""Word and PowerPoint 97-2003 files, which LibreOffice converts where it is installed."""

import shutil
import subprocess
from contextlib import suppress
from dataclasses import replace

from agent_smith.readers import by_content
from agent_smith.readers.document import Document, File, UnreadableError
from agent_smith.readers.extras import libreoffice
from agent_smith.readers.formats import format_of
from agent_smith.readers.limits import STALL_SECONDS
from agent_smith.readers.package import is_old_office

# LibreOffice 7 fetches the pictures that a document links to, whatever its security settings say.
# So its handlers for http, WebDAV, ftp, https and CMIS are given a scheme that no link has.
_HANDLERS = "/org.openoffice.ucb.Configuration/ContentProviders/Local/SecondaryKeys/Office/ProviderData"
_NO_NETWORK = "".join(
    f'<item oor:path="{_HANDLERS}/Provider{number}">'
    '<prop oor:name="URLTemplate"><value>off</value></prop></item>'
    for number in (3, 4, 6, 12, 43)
)
_SETTINGS = f"""<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting">
<prop oor:name="BlockUntrustedRefererLinks"><value>true</value></prop>
<prop oor:name="DisableMacrosExecution"><value>true</value></prop>
</item>{_NO_NETWORK}</oor:items>"""


def read(file: File) -> Document:
    # Many programs give this name to RTF, HTML or a newer format.
    if not (is_real := is_old_office(file)) and by_content.suffix_for(by_content.head_of(file)):
        return by_content.read(file)
    label, target = ("Word", "docx") if file.suffix == ".doc" else ("PowerPoint", "pptx")
    if not is_real:
        raise UnreadableError(f"{label} 97-2003 files do not start as this one does. Save it as .{target}.")
    if not (program := libreoffice()):
        raise UnreadableError(
            f"{label} 97-2003 files ({file.suffix}) are read through LibreOffice. "
            f"Install it, or open the file and save it as .{target}.",
            code="unsupported_format",
        )
    copy, profile = file.new_path(file.suffix), file.new_path()
    shutil.copyfile(file.path, copy)
    (profile / "user").mkdir(parents=True)
    (profile / "user" / "registrymodifications.xcu").write_text(_SETTINGS)
    # A profile of its own, or it would hand the work to a LibreOffice that the user has open.
    options = [f"-env:UserInstallation={profile.as_uri()}", "--headless", "--convert-to", target]
    _run([program, *options, "--outdir", str(file.scratch), str(copy)])
    converted = replace(file, path=copy.with_suffix(f".{target}"), name=f"converted.{target}")
    if not converted.path.exists():
        raise UnreadableError(
            f"LibreOffice cannot open this {label} 97-2003 file, which is damaged or has a password. "
            f"Save it as .{target}, and add that.",
            code="unsupported_format",
        )
    file.made_progress()
    return format_of(converted).parse(converted)


def _run(command: list[str]) -> None:
    import psutil

    with psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
        try:
            process.wait(STALL_SECONDS - 5)
        except psutil.TimeoutExpired:
            for one in (*process.children(recursive=True), process):
                with suppress(psutil.NoSuchProcess):
                    one.kill()
            raise UnreadableError(
                "LibreOffice took too long over it. Save it in a newer format, and add that.", code="timeout"
            ) from None
