"""The page at the service's address, in headless Chromium, on a laptop and on a phone."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support.serving import ENGLISH, HAUSA, corrected, paragraphs_of, service_of, word_file

pytestmark = [
    pytest.mark.workflow,
    pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed"),
]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
NO_OTHER_HOST = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 844}
KEY, MARKUP = "sesame", "<img src=x onerror=document.title=1>"
ARABIC = "WHO تنصح بغسل اليدين."


@pytest.fixture(scope="module")
def url(export, tmp_path_factory):
    """Its Hausa model also stands in for an Arabic one, whose memory has real Arabic."""
    folder = shutil.copytree(export, tmp_path_factory.mktemp("page") / "export")
    manifest = shutil.copytree(folder / "en-ha", folder / "en-ar") / "system.json"
    manifest.write_text(manifest.read_text().replace("en-ha", "en-ar"))
    package = json.loads((folder / "translator.json").read_text())
    package["systems"]["en-ar"] = "en-ar"
    (folder / "translator.json").write_text(json.dumps(package))
    memory = folder.with_name("memory.tsv")
    memory.write_text(f"en\tar\tha\nWHO advises washing hands.\t{ARABIC}\tA wanke hannu.\n")
    with service_of(folder, "--api-key", KEY, "--memory", memory) as service:
        yield service.url


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[*QUIET, NO_OTHER_HOST]
        )


@pytest.fixture
def page(browser, url, request):
    """It must raise no error, ask nothing of another address, and run no markup."""
    with browser.new_context(viewport=getattr(request, "param", LAPTOP)) as profile:
        profile.set_default_timeout(60_000)
        page, errors, addresses = profile.new_page(), [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda asked: addresses.append(asked.url))
        yield page
        assert (errors, page.locator("img").count()) == ([], 0)
        assert [each for each in addresses if not each.startswith((url, f"blob:{url}"))] == []


def choose(page, label, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.get_by_label(label).set_input_files(file)


def download(page, what):
    with page.expect_download() as started:
        page.get_by_role("link", name=f"Download the {what}").click()
    return started.value.path().read_bytes()


@pytest.mark.parametrize("page", [LAPTOP, PHONE], indirect=True, ids=["laptop", "phone"])
def test_a_sentence_and_a_document_are_translated_and_corrected(page, url):
    page.goto(f"{url}/#key={KEY}")
    page.get_by_label("Text to translate").fill(f"{ENGLISH}\nпривет\n{MARKUP}")
    translation = page.get_by_label("Translation", exact=True)
    expect(translation).to_have_value(f"{HAUSA}\nпривет\n{MARKUP}")
    expect(translation).to_be_in_viewport()
    expect(page.get_by_text("Line 2: Some words were left as they were.")).to_be_visible()
    assert KEY not in page.url

    choose(page, "Choose a document", f"{MARKUP}.docx", word_file(ENGLISH, "old bird eats"))
    expect(page.get_by_role("heading", name=f"{MARKUP}.ha.docx")).to_be_visible()
    first, second = paragraphs_of(download(page, "translation"))
    assert first == HAUSA

    sheet = corrected(download(page, "review sheet"), ENGLISH, "an gyara")
    choose(page, "corrected review sheet", f"{MARKUP}.xlsx", sheet)
    expect(page.get_by_text("1 line as corrected")).to_be_visible()
    assert paragraphs_of(download(page, "translation")) == ["an gyara", second]

    choose(page, "Choose a document", f"{MARKUP}.exe", b"dog")
    expect(page.get_by_text(f"{MARKUP}.exe: .exe files cannot be translated")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_keyboard_alone_gives_the_key_and_gets_right_to_left_text(page, url):
    page.goto(url)
    expect(page.get_by_label("Key", exact=True)).to_be_visible()
    for key in ("Tab", "End", "Tab", *"wrong", "Enter"):
        page.keyboard.press(key)
    page.keyboard.insert_text("WHO advises washing hands.")
    expect(page.get_by_text("That key is wrong")).to_be_visible()
    for key in ("Shift+Tab", "Shift+Tab", *KEY, "Enter"):
        page.keyboard.press(key)

    translation = page.get_by_label("Translation", exact=True)
    expect(translation).to_have_value(ARABIC)
    expect(translation).to_have_css("direction", "rtl")  # though its first word is Latin
    expect(page.get_by_text("This is the approved translation.")).to_be_visible()
    for key in ("Tab", "Tab", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_label("Choose a document")).to_be_focused()


def test_a_document_can_be_dropped(page, url):
    page.goto(f"{url}/#key={KEY}")
    expect(page.get_by_role("option")).to_have_count(3)
    dragged = page.evaluate_handle(
        "t => { const x = new DataTransfer(); x.items.add(new File([t], 'a.txt')); return x }",
        ENGLISH,
    )
    page.dispatch_event("main", "drop", {"dataTransfer": dragged})
    assert download(page, "translation").decode() == HAUSA
