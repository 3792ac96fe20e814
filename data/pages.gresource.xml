<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/gridhelm/Gridhelm">
    <file>ui/pages/object-dialog.ui</file>
    <file>ui/pages/pages.css</file>
    <file>ui/pages/setting-row.ui</file>
  </gresource>
</gresources>
