import { drawCharts } from './charts.js';
import { offerCopying } from './copy.js';
import { followFilters } from './filters.js';
import { keepFresh } from './refresh.js';
import { Shown } from './shown.js';

// Before the charts are drawn, while the page is as the server made it.
const shown = new Shown(drawCharts);
drawCharts();
addEventListener('resize', drawCharts);
offerCopying();

// A saved report has no server behind it, and neither of these.
const [button, form] = [document.getElementById('live'), document.querySelector('form')];
if (button && form) {
  followFilters(form, shown);
  void keepFresh(button, shown);
}
