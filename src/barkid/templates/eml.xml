<?xml version="1.0" encoding="UTF-8"?>
{% macro party(role) %}
    <{{ role }}>
      <organizationName>{{ publisher or "Not stated" }}</organizationName>
      {% if contact_email %}
      <electronicMailAddress>{{ contact_email }}</electronicMailAddress>
      {% endif %}
    </{{ role }}>
{%- endmacro %}
<eml:eml xmlns:eml="eml://ecoinformatics.org/eml-2.1.1"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="eml://ecoinformatics.org/eml-2.1.1 http://rs.gbif.org/schema/eml-gbif-profile/1.1/eml.xsd"
         packageId="{{ package }}" system="http://gbif.org" scope="system" xml:lang="eng">
  <dataset>
    <title xml:lang="eng">{{ title or "Untitled tree survey" }}</title>
{{ party("creator") }}
{{ party("metadataProvider") }}
    <pubDate>{{ today }}</pubDate>
    <language>eng</language>
    <abstract>
      {% if description %}
      <para>{{ description }}</para>
      {% endif %}
      <para>Trees named from photos of their bark by {{ model }}. A person confirmed the records
        marked as verified. Trees that were neither identified nor confirmed are given as Plantae.</para>
    </abstract>
    {% if terms %}
    <intellectualRights>
      <para>This work is licensed under a <ulink url="{{ terms[1] }}"><citetitle>{{ terms[0] }}</citetitle></ulink>.</para>
    </intellectualRights>
    {% endif %}
{{ party("contact") }}
  </dataset>
</eml:eml>
