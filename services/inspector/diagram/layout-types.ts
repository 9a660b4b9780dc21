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

interface EdgeLayout {
  transition: GraphTransition;
  points: Point[];
  label: TextBox;
}

interface InitialLayout {
  to: string;
  /** From the dot to the state. */
  points: Point[];
}

/** The inside of a region, or of a state that has states of its own. */
export interface Layout {
  id: string;
  width: number;
  height: number;
  /** Parents first. */
  states: StateLayout[];
  initials: InitialLayout[];
  /** One from the region itself is a short arrow, labelled with its number in the precedence. */
  edges: EdgeLayout[];
}

/** The widest region that a laptop shows whole. */
export const FULL_WIDTH_PX = 750;
