### `cam demo`.

demo-no-folder = Cannot make a temporary folder for the demo. Set TMPDIR, or TMP on Windows, to one that you can write to
demo-intro = Nine 3.5 MB images in one conversation, sent through a real engine to a stand-in provider.
demo-without = Without cam
demo-with = With cam
demo-result = With all nine in its history, the last request was { $size } instead of { $full }.
demo-more = Each image was sent in full in its own turn, and the model can fetch any of them back.
demo-panel = The conversation continues in the panel. Ctrl-C ends the demo and deletes its data.
demo-no-panel = To see the rest in the panel, run this in a terminal or add --keep.

## The script. In an answer, every line but the last is a note.

demo-1-ask = Storyboard a short film from these two.
demo-1-answer =
    IMG-001 character: Mira | red coat, yellow scarf, lantern, on a hill at dawn
    IMG-002 place: The lighthouse | red and white, unlit, on a green headland at noon
    Mira has to cross the island and light the lamp before the boats return.
demo-2-ask = She needs a companion. A fox?
demo-2-answer =
    IMG-003 character: Juno | orange fox with a white chest, sitting in golden hills
    This is Juno.
demo-3-ask = Draw the forest, then the shore at dusk.
demo-3-answer =
    IMG-004 place: The pine forest | misty morning, Mira small among the trees
    IMG-005 place: The shore | violet dusk, Mira and Juno watch a sail
    Here are both.
demo-4-ask = I love the dusk. Try Mira in blue.
demo-4-answer =
    IMG-005 feedback: loves these colours
    IMG-006 character: Mira | blue coat, violet hills at dusk
    Here she is in blue.
demo-5-ask = No, keep the red. Now the night scenes.
demo-5-answer =
    IMG-006 feedback: rejected, the coat stays red
    IMG-007 place: The pine forest | night, full moon, Mira and Juno by lantern light
    IMG-008 place: The lighthouse | lit at night, its beam over the sea
    The forest, and the lamp.
demo-6-ask = End with the boats coming home.
demo-6-answer =
    IMG-009 place: The harbour | two sailing boats at sunrise
    That makes nine.
demo-7-ask = What should the film be called?
demo-7-answer = The Last Light.
demo-8-ask = Check the frames against her portrait and this shot list.
demo-8-answer =
    PDF-011 document: Shot list | eight shots on two pages
    Every shot has a frame.
demo-subagent-ask = Check that Mira's coat is red in every frame.
demo-subagent-answer = It is, but for the rejected one.
demo-9-ask = Build the film's web page and look it over.
demo-9-answer =
    IMG-012 screen: Film page | header and the first two scenes
    All the sections line up.
demo-side-ask = How long should each shot last?
demo-side-answer = About ten seconds.
demo-10-ask = Capture the whole page, and check the poster.
demo-10-answer =
    IMG-026 screen: Film page | full length, fifteen scenes
    The page is fine, but poster.png is an error page and has to be downloaded again.
demo-11-ask = One more frame of her, by the sea from that dusk scene.
demo-11-answer =
    IMG-028 place: The lighthouse | golden evening, Mira beside the lit tower
    Here is the closing frame.
demo-poster-1-ask = Which of these makes the better poster?
demo-poster-1-answer =
    IMG-001 character: Mira | with Juno in the forest at noon
    IMG-002 place: The lighthouse | lit at dusk, a boat below
    The first: it shows who the film is about.
demo-poster-2-ask = Where would the title go on the other one?
demo-poster-2-answer = I need IMG-002 to tell.
