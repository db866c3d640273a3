{% if site %}
