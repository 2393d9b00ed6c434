import { Component, type ReactNode } from "react";
import { Failure } from "../ui/states";

/** Keeps the menu when a view fails. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  render(): ReactNode {
    return this.state.error ? <Failure error={this.state.error} retry={() => location.reload()} /> : this.props.children;
  }
}
