<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/gridhelm/Gridhelm">
    <file alias="style.css">ui/style.css</file>
    <file alias="gtk/help-overlay.ui">ui/help-overlay.ui</file>
    <file>ui/add-hosts-dialog.ui</file>
    <file alias="bridge.sh">../src/ui/grids/bridge.sh</file>
    <file>ui/attach-dialog.ui</file>
    <file>ui/connect-dialog.ui</file>
    <file>ui/stale-banner.ui</file>
    <file>ui/grid-switcher.ui</file>
    <file>ui/host-card.ui</file>
    <file>ui/hosts-page.ui</file>
    <file>ui/instance-row.ui</file>
    <file>ui/job-details.ui</file>
    <file>ui/jobs-page.ui</file>
    <file>ui/joining-row.ui</file>
    <file>ui/output-view.ui</file>
    <file>ui/queues-page.ui</file>
    <file>ui/status-label.ui</file>
    <file>ui/submit-dialog.ui</file>
    <file>ui/verdict-row.ui</file>
    <file>ui/selection-bar.ui</file>
    <file>ui/edit-dialog.ui</file>
    <file>ui/comparison.ui</file>
    <file>ui/note-list.ui</file>
    <file>ui/host-page.ui</file>
    <file>ui/hosts-form.ui</file>
    <file>ui/script-editor.ui</file>
    <file>ui/templates.ui</file>
    <file>ui/preferences-dialog.ui</file>
    <file>ui/window.ui</file>
  </gresource>
  <gresource prefix="/org/gridhelm/Gridhelm/icons/scalable/actions">
    <file alias="helm-hosts-symbolic.svg">icons/helm-hosts-symbolic.svg</file>
    <file alias="helm-jobs-symbolic.svg">icons/helm-jobs-symbolic.svg</file>
    <file alias="helm-queues-symbolic.svg">icons/helm-queues-symbolic.svg</file>
    <file alias="helm-waiting-symbolic.svg">icons/helm-waiting-symbolic.svg</file>
  </gresource>
  <gresource prefix="/org/gridhelm/Gridhelm/icons/scalable/apps">
    <file alias="org.gridhelm.Gridhelm.svg">icons/org.gridhelm.Gridhelm.svg</file>
  </gresource>
</gresources>
