// Where everything in a statechart is drawn, in pixels from the top left of its region.
import type { GraphTransition } from './graph.js';

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

export interface TextBox extends Box {
  lines: string[];
}

export interface StateLayout extends TextBox {
  id: string;
}

export interface EdgeLayout {
  transition: GraphTransition;
  points: Point[];
  label: TextBox;
}

export interface InitialLayout {
  to: string;
  /** From the dot to the state. */
  points: Point[];
}

export interface RegionLayout {
  id: string;
  width: number;
  height: number;
  /** Parents first. */
  states: StateLayout[];
  /** Stands for the region itself, where a transition leaves from all of its states. */
  anyState: TextBox | null;
  initials: InitialLayout[];
  edges: EdgeLayout[];
}

/** The widest region that a laptop shows whole, and the widest two that fit side by side. */
export const FULL_WIDTH_PX = 720;
export const HALF_WIDTH_PX = 350;

export const fitInColumns = (regions: RegionLayout[]): boolean =>
  regions.every(({ width }) => width <= HALF_WIDTH_PX);
