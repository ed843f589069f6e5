// How a chart is drawn. The colours suit both themes, so a canvas need not know which is on.
import uPlot from "uplot";
import { bytes, duration, percent, type Format } from "../format";

export interface Line {
  label: string;
  values: (number | null)[];
  /** A plain line by default. A `limit` is dashed. `marks` are crosses along the top where the value is above zero. */
  look?: "area" | "bars" | "limit" | "marks";
}

const COLOURS = ["#1597b0", "#8b6fe8", "#d98a1f", "#3da35d", "#d9619c", "#4f83f1", "#a08c5b", "#8592a3"];
const INK = "#7c8794";
const GRID = "#8592a326";
const FONT = '11px "Inter", system-ui, sans-serif';

export function colourOf({ look }: Pick<Line, "look">, index: number) {
  if (look === "marks") return "#e5484d";
  return look === "limit" ? INK : (COLOURS[index % COLOURS.length] ?? INK);
}

/** A value between two gaps has no line to show it. */
function lonePoints(plot: uPlot, series: number) {
  const values = Array.from(plot.data[series] ?? []);
  const has = (index: number) => typeof values[index] === "number";
  return [...values.keys()].filter((index) => has(index) && !has(index - 1) && !has(index + 1));
}

const crosses: uPlot.Series.PathBuilder = (plot, series) => {
  const stroke = new Path2D();
  const arm = 4 * devicePixelRatio;
  const y = plot.bbox.top + 2 * arm;
  plot.data[0].forEach((time, index) => {
    if (!plot.data[series]?.[index]) return;
    const x = plot.valToPos(time, "x", true);
    for (const side of [-arm, arm]) {
      stroke.moveTo(x - arm, y - side);
      stroke.lineTo(x + arm, y + side);
    }
  });
  return { stroke };
};

function seriesOf(line: Omit<Line, "values">, index: number): uPlot.Series {
  const stroke = colourOf(line, index);
  const plain = { stroke, width: 1.5, points: { show: false } };
  switch (line.look) {
    case "limit":
      return { ...plain, dash: [5, 5] };
    case "marks":
      return { ...plain, width: 2, auto: false, paths: crosses };
    case "bars":
      return { ...plain, width: 0, fill: stroke, paths: uPlot.paths.bars?.({ size: [0.7, 12, 1] }) };
    default:
      return {
        ...plain,
        fill: line.look === "area" ? `${stroke}22` : undefined,
        points: { show: false, filter: lonePoints, size: 4, fill: stroke },
      };
  }
}

function steps(format: Format): number[] | undefined {
  if (format === bytes) return Array.from({ length: 50 }, (_, power) => 2 ** power);
  if (format === percent) return [0.25, 0.5];
  if (format !== duration) return undefined;
  const small = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30];
  const hours = [1, 2, 3, 6, 12, ...Array.from({ length: 16 }, (_, power) => 24 * 2 ** power)];
  return [...small, 60, 120, 300, 600, 1200, 1800, ...hours.map((each) => each * 3600)];
}

function timeLabels(_plot: uPlot, ticks: number[], _axis: number, _space: number, step: number) {
  return ticks.map((tick) => {
    const date = new Date(tick * 1000);
    const time = date.toTimeString().slice(0, step < 60 ? 8 : 5);
    return time === "00:00" ? date.toLocaleDateString("en", { month: "short", day: "numeric" }) : time;
  });
}

export function plotOptions(lines: Omit<Line, "values">[], format: Format): Omit<uPlot.Options, "width" | "height"> {
  const axis = { stroke: INK, font: FONT, ticks: { show: false }, gap: 4 };
  return {
    legend: { show: false },
    padding: [10, 18, 0, 0],
    cursor: { y: false, points: { show: false }, drag: { setScale: false }, sync: { key: "time" } },
    scales: { y: { range: (_plot, _least, most) => [0, most > 0 && format !== percent ? most * 1.1 : 1] } },
    axes: [
      { ...axis, size: 26, space: 72, grid: { show: false }, values: timeLabels },
      {
        ...axis,
        size: 64,
        space: 28,
        incrs: steps(format),
        grid: { stroke: GRID, width: 1 },
        values: (_plot, ticks) => ticks.map(format),
      },
    ],
    series: [{}, ...lines.map(seriesOf)],
  };
}
