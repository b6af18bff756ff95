import 'uplot/dist/uPlot.min.css';
import './styles/base.css';
import './styles/layout.css';
import './styles/parts.css';
import './styles/forms.css';
import './styles/topology.css';
import { render } from 'preact';
import { App } from './pages/app.tsx';

render(<App />, document.body);
