"""Templates to one self-contained page. Everything a user wrote is escaped."""

import base64
from typing import Any

import jinja2

from lgm import wording
from lgm.report.labels import label


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lgm.report.pages"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals.update(count=wording.count, label=label, text=wording.text)
    environment.filters.update(
        brief=wording.brief,
        interval=wording.interval,
        label=label,
        brief_interval=wording.brief_interval,
        number=wording.number,
        p_value=wording.p_value,
        ranged=wording.ranged,
        upper_first=lambda text: text[:1].upper() + text[1:],
        lookup=lambda key, mapping: mapping.get(key, wording.NOT_APPLICABLE),
        data_url=lambda picture: "data:image/png;base64," + base64.b64encode(picture.preview).decode(),
    )
    return environment.get_template(template).render(values)
