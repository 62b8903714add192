import { drawCharts } from './charts.js';
import { keepFresh } from './refresh.js';

drawCharts();
addEventListener('resize', drawCharts);

// A saved report has no server behind it, and no button.
const button = document.getElementById('live');
if (button) void keepFresh(button, drawCharts);
