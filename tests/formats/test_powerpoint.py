import pptx

from support.documents import translated


def test_slides_are_translated_in_the_order_of_the_show_with_their_notes(tmp_path):
    show = pptx.Presentation()
    for title in ("red dog", "small dog"):
        slide = show.slides.add_slide(show.slide_layouts[5])
        slide.shapes.title.text = title
    slide.notes_slide.notes_text_frame.text = "red fish"
    order = show.element.sldIdLst
    order.insert(0, order[1])
    show.save(tmp_path / "a.pptx")

    out, tally = translated(tmp_path / "a.pptx")
    assert [(place, each.text) for place, each in tally.lines] == [
        ("slide 1, paragraph 1", "ƙarami kare"),
        ("slide 1, notes, paragraph 1", "ja kifi"),
        ("slide 2, paragraph 1", "ja kare"),
    ]
    first, second = pptx.Presentation(out).slides
    assert first.notes_slide.notes_text_frame.text == "ja kifi"
    assert second.shapes.title.text == "ja kare"
