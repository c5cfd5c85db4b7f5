"""A terse way to write MusicXML in tests. Durations are in divisions: one to the quarter unless changed."""

ALTERS = {"#": "<alter>1</alter>", "b": "<alter>-1</alter>", "": ""}
CHORD, GRACE, CUE = "<chord/>", "<grace/>", "<cue/>"
TIE_START, TIE_STOP = '<tie type="start"/>', '<tie type="stop"/>'


def note(name, duration=1, *extras):
    pitch = f"<pitch><step>{name[0]}</step>{ALTERS[name[1:-1]]}<octave>{name[-1]}</octave></pitch>"
    length = f"<duration>{duration}</duration>" if duration else ""
    return f"<note>{pitch}{length}{''.join(extras)}</note>"


def rest(duration):
    return f"<note><rest/><duration>{duration}</duration></note>"


def backup(duration):
    return f"<backup><duration>{duration}</duration></backup>"


def forward(duration):
    return f"<forward><duration>{duration}</duration></forward>"


def tag(name, content):
    return f"<{name}>{content}</{name}>"


def attribute(name, content):
    return tag("attributes", tag(name, content))


def time(beats, unit):
    return attribute("time", tag("beats", beats) + tag("beat-type", unit))


def musicxml(*measures, labels=None, head="", **parts):
    """Return a score of one part, given by its measures, or of parts given as name=[measures]."""
    listed = body = ""
    for index, (name, contents) in enumerate((parts or {"Solo": measures}).items(), 1):
        listed += f'<score-part id="P{index}"><part-name>{name}</part-name></score-part>'
        numbered = zip(labels or range(1, len(contents) + 1), contents, strict=True)
        music = "".join(f'<measure number="{label}">{content}</measure>' for label, content in numbered)
        body += f'<part id="P{index}">{music}</part>'
    return f"<score-partwise>{head}<part-list>{listed}</part-list>{body}</score-partwise>"


def played(score):
    return [(note.quarter, note.duration_quarters, note.pitch) for note in score.notes]


def direction(*printed, sound="", staff=""):
    types = "".join(tag("direction-type", item) for item in printed)
    return tag("direction", types + (staff and tag("staff", staff)) + (sound and f"<sound {sound}/>"))


def words(text, sound=""):
    return direction(tag("words", text), sound=sound)
