<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/gridhelm/Gridhelm">
    <file>ui/network/network-view.ui</file>
    <file>ui/fairness/fairness-page.ui</file>
    <file>ui/fairness/live-table.ui</file>
    <file>ui/fairness/meter-cell.ui</file>
    <file>ui/pages/attention.ui</file>
    <file>ui/pages/formula-editor.ui</file>
    <file>ui/pages/history-page.ui</file>
    <file>ui/pages/log-row.ui</file>
    <file>ui/pages/log-view.ui</file>
    <file>ui/pages/object-dialog.ui</file>
    <file>ui/pages/object-list.ui</file>
    <file>ui/pages/overview-page.ui</file>
    <file>ui/pages/pages.css</file>
    <file>ui/pages/setting-row.ui</file>
    <file>ui/pages/settings-page.ui</file>
    <file>ui/pages/share-cell.ui</file>
    <file>ui/pages/standing-row.ui</file>
    <file>ui/lending/applicants.ui</file>
    <file>ui/lending/week-editor.ui</file>
  </gresource>
  <gresource prefix="/org/gridhelm/Gridhelm/icons/scalable/actions">
    <file alias="helm-fairness-symbolic.svg">icons/helm-fairness-symbolic.svg</file>
    <file alias="helm-history-symbolic.svg">icons/helm-history-symbolic.svg</file>
    <file alias="helm-overview-symbolic.svg">icons/helm-overview-symbolic.svg</file>
  </gresource>
</gresources>
