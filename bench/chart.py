"""Draws the throughput figures as an SVG of bars."""

ROW = 44
LEFT = 120
SCALE_WIDTH = 420
COLOURS = ("#1c93a8", "#aab5bf")


def draw(rows: list[tuple[str, float, str, float]]) -> str:
    """Each row is a workload, Sluice's seconds, the fastest peer, and its seconds."""
    longest = max(max(ours, theirs) for _, ours, _, theirs in rows)
    parts = ['<rect width="100%" height="100%" fill="#fff"/>']
    for number, (workload, ours, peer, theirs) in enumerate(rows):
        top = 12 + number * ROW
        parts.append(f'<text x="{LEFT - 10}" y="{top + 21}" text-anchor="end">{workload}</text>')
        for line, (name, seconds) in enumerate((("Sluice", ours), (peer, theirs))):
            y, width = top + 17 * line, SCALE_WIDTH * seconds / longest
            parts.append(
                f'<rect x="{LEFT}" y="{y}" width="{width:.0f}" height="15" fill="{COLOURS[line]}"/>'
            )
            parts.append(
                f'<text x="{LEFT + width + 6:.0f}" y="{y + 12}">{name} {seconds:.2f} s</text>'
            )
    size = f'width="{LEFT + SCALE_WIDTH + 120}" height="{len(rows) * ROW + 14}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([opening, *parts, "</svg>\n"])
