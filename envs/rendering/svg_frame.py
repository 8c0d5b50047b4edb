"""The <svg> element around a picture's or a chart's parts."""

from collections.abc import Iterable

from meeplezoo.envs.kit.drawing import shapes


def framed(width: int, height: int, parts: Iterable[str], **style: shapes.Value) -> str:
    """A whole SVG file, with a line for each part. It shrinks to fit a narrow page."""
    size: dict[str, shapes.Value] = {"viewBox": f"0 0 {width} {height}", "width": width}
    attributes = {"xmlns": shapes.NAMESPACE, **size, "height": height, **style}
    attributes |= {"role": "img", "style": "max-width:100%;height:auto"}
    return shapes.element("svg", "\n".join(["", *parts, ""]), **attributes) + "\n"
