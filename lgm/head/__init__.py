"""Lead fields and atlases: how regions of the cortex show at the sensors."""

from lgm.head.lead_field import LeadField

__all__ = ["LeadField"]
